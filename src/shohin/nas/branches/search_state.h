// What the methods of searching share: the tree so far, its trials, and the measurements that describe them.
#pragma once

#include "shohin/nas/branches/search.h"

namespace shohin {

/// The places where the next task is tried, with a trial for each. The last shares the most.
struct Rivals {
  std::vector<Branch> branches;
  std::span<BranchTrial> trials;
};

class SearchState {
 public:
  /// All three must outlive it.
  SearchState(const Backbone& backbone, Workshop& place, const BranchOptions& settings)
      : workshop(place), options(settings), tree_(backbone) {}

  const Model& model() const { return tree_.backbone().model(); }
  const Tree& tree() const { return tree_; }
  const std::vector<BranchTrial>& trials() const { return trials_; }

  /// The session's recipe, cut to take `effort` times as long, on steps that take `step_cost` times as long as its own.
  Recipe recipe_for(double effort, double step_cost = 1) const;
  /// Under a time limit, what remains of the search's share of it. Otherwise infinity.
  double seconds_left() const;
  /// Measures how the tasks get along. It changes the model's weights.
  void probe();

  /// Adds a trial for each branch. The trials of earlier rivals may move.
  Rivals enter(std::vector<Branch>);
  /// The next task's options that leave room in the budget for the tasks after it.
  std::vector<Branch> affordable_options() const;
  /// Its goodness, up to a constant that rivals share.
  double standing(const BranchTrial& trial) const { return goodness(trial.gain, trial.depth(), options.green); }
  /// Grows the tree by the best of those that lasted the most rounds, and returns its place.
  std::size_t choose(const Rivals&);

  void log() const;
  /// Takes the folder's table for the result if it has a choice for every task.
  bool take_logged();

  Workshop& workshop;
  const BranchOptions& options;

 private:
  Tree tree_;
  std::vector<BranchTrial> trials_;
  TaskPairs agreements_;
  EvidenceOverlaps overlaps_;
};

/// Algorithm 1: trains the candidates. It changes the model's weights, and freezes them.
void search_by_training(SearchState&);

}  // namespace shohin
