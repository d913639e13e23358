// One place where a task might leave a tree, what the predictors know of it, and how well it did.
#pragma once

#include "shohin/nas/branches/affinity.h"
#include "shohin/nas/branches/tree.h"

namespace shohin {

struct BranchTrial {
  /// The task, the codes of the two layers before the cut and of the one after it, where the cut is, and how the task
  /// gets along with those whose layers it would share.
  static constexpr std::array kFeatureNames{"is_dense",      "has_classes",   "kernel_0",    "unpadded_0", "stride_0",
                                            "kernel_1",      "unpadded_1",    "stride_1",    "kernel_2",   "unpadded_2",
                                            "stride_2",      "depth",         "shared_macs", "on_trunk",   "agreement",
                                            "place_overlap", "colour_overlap"};
  static constexpr std::size_t kDepth = 11;

  std::string dataset, search;  // Trials that have these and the task in common are rivals.
  std::string task, parent, fork;
  Index layers = 0;
  std::array<double, kFeatureNames.size()> features{};
  Cost cost;  // Of the tree up to this task.

  Index rounds = 0;                // Of training. With none, the gain is a prediction.
  std::optional<double> accuracy;  // The task's merit on `val`.
  double relief = 0;               // What the first task gains if this one leaves here.
  double gain = 0;                 // In both, over the rival that shares the most, after as many rounds.
  bool chosen = false;

  std::string name() const;
  double depth() const { return features[kDepth]; }
  /// If it was trained.
  std::optional<double> measured_goodness(double green) const;
  bool rivals(const BranchTrial& other) const {
    return dataset == other.dataset && search == other.search && task == other.task;
  }
};

/// Equation 3 of the paper. A gain in place of the accuracy gives it up to a constant that all rivals share.
constexpr double goodness(double accuracy, double depth, double green) {
  return accuracy * (1 - green) + depth * green;
}

/// Describes the last task of `tree`. The two measurements may be empty.
BranchTrial describe_branch(const Tree&, const TaskPairs& agreements, const EvidenceOverlaps& overlaps);

}  // namespace shohin
