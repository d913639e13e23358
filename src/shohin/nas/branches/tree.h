// Which layers each task has of its own, and from which task it takes the rest.
#pragma once

#include "shohin/nas/branches/backbone.h"

namespace shohin {

/// A task shares its first `layers` layers with `parent`, whose own the last of them is. With 0 it shares nothing.
struct Branch {
  std::size_t parent = 0;
  Index layers = 0;

  bool operator==(const Branch&) const = default;
};

/// The numbers of layers that a task may share.
struct BranchLimits {
  Index lower = 0;
  std::optional<Index> upper;
};

/// It grows in the order of the backbone's tasks, and holds no tensors.
class Tree {
 public:
  /// With the first task alone. The backbone must outlive it.
  explicit Tree(const Backbone&);

  const Backbone& backbone() const { return *backbone_; }
  /// Of each task so far. The first is the trunk, and shares nothing.
  const std::vector<Branch>& branches() const { return branches_; }
  std::size_t next_task() const { return branches_.size(); }
  bool is_complete() const { return next_task() == backbone_->model().tasks.size(); }

  /// Where the next task may leave, by depth. The last shares the most, with the earliest task. Throws an InputError if
  /// there is nowhere.
  std::vector<Branch> options(const BranchLimits& = {}) const;
  /// Throws an InputError if the parent has no such layer.
  Tree with(Branch) const;
  /// With every task that is still missing on its last option.
  Tree completed(const BranchLimits& = {}) const;

  /// The task whose copy of a step `task` uses, if it needs the step.
  std::optional<std::size_t> owner(std::size_t task, std::size_t step) const { return owners_[task][step]; }
  Cost cost() const;
  /// Of what a task has of its own.
  Cost cost_of(std::size_t task) const;
  /// The share of a task's layers, without its head, that it takes from others.
  double depth_of(std::size_t task) const;
  /// The name of the last of those, or nothing.
  std::string fork_of(std::size_t task) const;

 private:
  void add(Branch);

  const Backbone* backbone_;
  std::vector<Branch> branches_;
  std::vector<std::vector<std::optional<std::size_t>>> owners_;  // [task][step]
};

}  // namespace shohin
