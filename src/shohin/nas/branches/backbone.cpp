#include "shohin/nas/branches/backbone.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/core/op.h"

namespace shohin {

Backbone::Backbone(const Model& model) : model_(model), layers_(model.tasks.size()), crossings_(model.tasks.size()) {
  const Graph& network = model.network;
  const auto varies = [&](const Tensor& t) { return t == network.inputs[0] || position_of(t); };
  for (const Tensor& t : ancestors(network.outputs)) {
    const Node& node = t.node();
    if (std::ranges::none_of(node.inputs, varies)) continue;
    Cost cost{.macs = node.op->macs(node)};
    Tensors weights = node.inputs;
    std::erase_if(weights, varies);
    for (const Parameter& p : parameters_of(weights))
      cost.params += p.kind() == Parameter::Kind::weight ? p.elements() : 0;
    positions_[&node] = steps_.size();
    steps_.push_back({t, cost, std::vector<bool>(model.tasks.size())});
  }
  for (std::size_t task = 0; task < model.tasks.size(); ++task) {
    for (const Tensor& t : ancestors({network.outputs[task]})) {
      const auto position = position_of(t);
      if (!position) continue;
      steps_[*position].needed_by[task] = true;
      if (steps_[*position].is_layer()) layers_[task].push_back(*position);
    }
    if (layers_[task].size() < 2)
      throw InputError("the network has no layer before the head of '{}' to share", model.tasks[task].name);
    count_crossings(task);
  }
}

std::optional<std::size_t> Backbone::position_of(const Tensor& t) const {
  const auto found = t ? positions_.find(&t.node()) : positions_.end();
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

void Backbone::count_crossings(std::size_t task) {
  std::vector<std::size_t> last_reader(steps_.size());
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    for (const Tensor& in : steps_[i].tensor.node().inputs) {
      if (const auto read = position_of(in); read && steps_[i].needed_by[task]) last_reader[*read] = i;
    }
  }
  for (const std::size_t layer : layers_[task]) {
    crossings_[task].push_back(std::ranges::count_if(std::span(last_reader).first(layer),
                                                     [&](std::size_t reader) { return reader >= layer; }));
  }
}

bool Backbone::can_cut(std::size_t task, Index layers) const {
  const std::vector<Index>& crossings = crossings_[task];
  const auto at = [&](Index i) { return crossings[std::clamp<Index>(i, 1, std::ssize(crossings) - 1)]; };
  return at(layers) <= std::min(at(layers - 1), at(layers + 1));
}

std::array<double, 3> Backbone::code_of(std::size_t task, Index layer) const {
  if (layer < 0) return {-1, -1, -1};
  const Node& node = steps_[layers_[task][layer]].tensor.node();
  if (!node.op->name().ends_with("convolution")) return {-1, -1, -1};
  const Attributes settings = node.op->attributes().value();
  const auto largest = [&](const char* name, double usual) {
    return settings.contains(name) ? std::ranges::max(settings.at(name)) : usual;
  };
  return {static_cast<double>(node.inputs[1].size(2)), largest("padding", 0) > 0 ? 0.0 : 1.0, largest("stride", 1)};
}

}  // namespace shohin
