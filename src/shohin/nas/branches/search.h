// Finds where each task should leave a shared network: ILASH, by Rahman, Rizvee, Shomaji and Chakraborty.
#pragma once

#include "shohin/nas/branches/trial.h"
#include "shohin/nas/regression.h"
#include "shohin/nas/workshop.h"

namespace shohin {

struct BranchOptions {
  enum class Method : std::uint8_t { predictive, heuristic, shared, separate };
  static constexpr std::array kMethodNames{"predictive", "heuristic", "shared", "separate"};

  Method method = Method::predictive;
  double green = 0.1;  // The weight of depth in the goodness.
  BranchLimits limits;
  Budget budget;
  bool resumes = false;              // As in TrainRequest.
  std::vector<std::string> dataset;  // Its names. Trials are logged under the first, and none of any is learnt from.

  // The heuristic's.
  bool trunk_learns_all = true;  // Or the first task alone, as in the paper.
  Index candidates = 10;         // The most for a task, spread evenly over its options.
  Index rounds = 2;              // Each keeps the best third.
  double effort = 1.2;           // For a task, in trainings of the backbone. With 0, each round is a whole training.

  // The predictor's.
  RegressorKind predictor = RegressorKind::boosting;
  std::vector<BranchTrial> experience;
};

struct BranchResult {
  Tree tree;
  std::vector<BranchTrial> trials;
  SearchCost cost;
};

/// Call it before the search. Throws an InputError or a BudgetError unless that can work with these options and data.
void check_branch_search(const Backbone&, const Session&, const BranchOptions&);

/// The backbone is of the session's model, which keeps its first weights. Logs the trials in the workshop's folder, and
/// takes them from there if an earlier sitting finished.
BranchResult search_branches(const Backbone&, Workshop&, const BranchOptions&);

}  // namespace shohin
