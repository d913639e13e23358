// A tree as tensors. Branching copies the layers after the cut, with the values that they have.
#pragma once

#include "shohin/nas/branches/tree.h"

namespace shohin {

class TreeNetwork {
 public:
  /// The first task's path is the backbone's own, so training either trains both.
  explicit TreeNetwork(const Tree&);

  const Tree& tree() const { return tree_; }
  /// With the next task on copies of its parent's layers, or of the backbone's where the parent has none.
  TreeNetwork with(Branch) const;

  Tensor output(std::size_t task) const;
  /// With an output for each task so far.
  Graph graph() const;

 private:
  void grow();

  Tree tree_;
  std::vector<Tensors> paths_;  // [task][step]
};

/// Whether some of its layers are a branch's copies.
bool is_tree(const Graph&);

}  // namespace shohin
