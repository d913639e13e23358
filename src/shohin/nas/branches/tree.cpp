#include "shohin/nas/branches/tree.h"

#include <algorithm>

#include "shohin/core/error.h"

namespace shohin {

Tree::Tree(const Backbone& backbone) : backbone_(&backbone) { add({}); }

std::vector<Branch> Tree::options(const BranchLimits& limits) const {
  const std::size_t task = next_task();
  const std::vector<std::size_t>& layers = backbone_->layers(task);
  std::vector<Branch> found(limits.lower == 0 ? 1 : 0);
  Index deepest = 0;
  for (Index count = 1; count < std::ssize(layers); ++count) {
    for (std::size_t parent = task; parent-- > 0;) {
      if (owner(parent, layers[count - 1]) != parent) continue;
      deepest = count;
      const bool shares_all_it_can = !owner(parent, layers[count]);
      if (count >= limits.lower && count <= limits.upper.value_or(count) &&
          (shares_all_it_can || backbone_->can_cut(task, count))) {
        found.push_back({parent, count});
      }
    }
  }
  if (!found.empty()) return found;
  throw InputError(
      "'{}' can share up to {} layers, and the network cannot be cut between {} and {} of them; widen the limits",
      backbone_->model().tasks[task].name, deepest, limits.lower, limits.upper.value_or(deepest));
}

Tree Tree::with(Branch branch) const {
  const std::vector<std::size_t>& layers = backbone_->layers(next_task());
  if (branch.parent >= next_task() || branch.layers < 0 || branch.layers >= std::ssize(layers) ||
      (branch.layers > 0 && owner(branch.parent, layers[branch.layers - 1]) != branch.parent)) {
    throw InputError("'{}' cannot leave task {} after {} layers", backbone_->model().tasks[next_task()].name,
                     branch.parent + 1, branch.layers);
  }
  Tree tree = *this;
  tree.add(branch);
  return tree;
}

Tree Tree::completed(const BranchLimits& limits) const {
  Tree tree = *this;
  while (!tree.is_complete()) tree.add(tree.options(limits).back());
  return tree;
}

void Tree::add(Branch branch) {
  const std::size_t task = next_task();
  const std::size_t cut = branch.layers == 0 ? 0 : backbone_->layers(task)[branch.layers];
  std::vector<std::optional<std::size_t>> owners(backbone_->steps().size());
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (backbone_->steps()[i].needed_by[task]) owners[i] = i < cut ? owner(branch.parent, i).value_or(task) : task;
  }
  owners_.push_back(std::move(owners));
  branches_.push_back(branch);
}

Cost Tree::cost_of(std::size_t task) const {
  Cost cost;
  for (std::size_t i = 0; const Backbone::Step& step : backbone_->steps()) {
    if (owner(task, i++) == task) cost += step.cost;
  }
  return cost;
}

Cost Tree::cost() const {
  Cost cost;
  for (std::size_t task = 0; task < next_task(); ++task) cost += cost_of(task);
  return cost;
}

double Tree::depth_of(std::size_t task) const {
  return static_cast<double>(branches_[task].layers) / static_cast<double>(backbone_->layers(task).size() - 1);
}

std::string Tree::fork_of(std::size_t task) const {
  const Index layers = branches_[task].layers;
  return layers == 0 ? "" : backbone_->steps()[backbone_->layers(task)[layers - 1]].tensor.node().name;
}

}  // namespace shohin
