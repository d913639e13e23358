#include "shohin/nas/branches/tree_network.h"

#include <algorithm>

#include "shohin/nn/head.h"

namespace shohin {
namespace {

const std::string kHeads = std::string(kHeadsScope) + '.';
const std::string kBranch = "branch.";

/// The name of a copy in the branch of `task`, or the name itself for no task. A head stays among the heads.
std::string name_in(const std::string& task, const std::string& name) {
  if (task.empty() || name.empty()) return name;
  return std::string(name).insert(name.starts_with(kHeads) ? kHeads.size() : 0, kBranch + task + '.');
}

/// Copies tensors that are computed from parameters alone. One that is asked for twice is copied once.
class WeightCopier {
 public:
  /// The copy has the values of `values`, and is named after `named_like` and the task.
  Tensor copy(const Tensor& values, const Tensor& named_like, const std::string& task) {
    const auto parameter = values ? Parameter::from(values) : std::nullopt;
    if (!values || (parameter && parameter->kind() == Parameter::Kind::constant)) return values;
    if (const auto known = copies_.find(&values.node()); known != copies_.end())
      return known->second.sibling(values.index());
    Tensor result;
    if (parameter) {
      const Parameter fresh(name_in(task, named_like.node().name), values.shape(), parameter->read(),
                            parameter->kind());
      if (const auto mask = parameter->mask()) fresh.set_mask(mask->read());
      result = fresh;
    } else {
      Tensors inputs = values.node().inputs;
      for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = copy(inputs[i], named_like.node().inputs[i], task);
      result = record(values.node().op, std::move(inputs));
    }
    return (copies_[&values.node()] = result).sibling(values.index());
  }

 private:
  std::unordered_map<const Node*, Tensor> copies_;
};

}  // namespace

TreeNetwork::TreeNetwork(const Tree& tree) : tree_(tree.backbone()), paths_(1) {
  for (const Backbone::Step& step : tree.backbone().steps())
    paths_[0].push_back(step.needed_by[0] ? step.tensor : Tensor());
  for (const Branch& branch : std::span(tree.branches()).subspan(1)) {
    tree_ = tree_.with(branch);
    grow();
  }
}

TreeNetwork TreeNetwork::with(Branch branch) const {
  TreeNetwork network = *this;
  network.tree_ = tree_.with(branch);
  network.grow();
  return network;
}

void TreeNetwork::grow() {
  const Backbone& backbone = tree_.backbone();
  const std::size_t task = paths_.size();
  WeightCopier weights;
  Tensors path(backbone.steps().size());
  for (std::size_t i = 0; i < path.size(); ++i) {
    const Backbone::Step& step = backbone.steps()[i];
    if (!step.needed_by[task]) continue;
    const Tensor& parents = paths_[tree_.branches()[task].parent][i];
    if (tree_.owner(task, i) != task) {
      path[i] = parents;
      continue;
    }
    // The first task that needs a layer keeps its name.
    const bool is_first = std::ranges::find(step.needed_by, true) == step.needed_by.begin() + static_cast<Index>(task);
    const std::string scope = is_first ? "" : backbone.model().tasks[task].name;
    const Node& original = step.tensor.node();
    Tensors inputs = (parents ? parents : step.tensor).node().inputs;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const Tensor& read = original.inputs[k];
      if (const auto position = backbone.position_of(read)) {
        inputs[k] = path[*position].sibling(read.index());
      } else if (read != backbone.model().network.inputs[0]) {
        inputs[k] = weights.copy(inputs[k], read, scope);
      }
    }
    path[i] = named(record(original.op, std::move(inputs)), name_in(scope, original.name));
  }
  paths_.push_back(std::move(path));
}

Tensor TreeNetwork::output(std::size_t task) const {
  const Tensor& original = tree_.backbone().model().network.outputs[task];
  return paths_[task][tree_.backbone().position_of(original).value()].sibling(original.index());
}

Graph TreeNetwork::graph() const {
  Graph graph{tree_.backbone().model().network.inputs};
  for (std::size_t task = 0; task < paths_.size(); ++task) graph.outputs.push_back(output(task));
  return graph;
}

bool is_tree(const Graph& network) {
  return std::ranges::any_of(network.parameters(), [](const Parameter& p) {
    return p.name().starts_with(kBranch) || p.name().starts_with(kHeads + kBranch);
  });
}

}  // namespace shohin
