#include "shohin/core/graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "shohin/core/error.h"

namespace shohin {

Tensors ancestors(const Tensors& outputs, const std::function<bool(const Node&)>& known) {
  Tensors found;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Tensors& tensors) {
    for (const Tensor& t : tensors) {
      if (t && !(known && known(t.node())) && seen.insert(&t.node()).second) found.push_back(t.sibling(0));
    }
  };
  visit(outputs);
  for (std::size_t next = 0; next < found.size(); ++next) visit(found[next].node().inputs);  // NOLINT: it grows.
  std::ranges::sort(found, {}, [](const Tensor& t) { return t.node().order; });
  return found;
}

Parameters parameters_of(const Tensors& outputs) {
  Parameters parameters;
  for (const Tensor& t : ancestors(outputs)) {
    if (const auto parameter = Parameter::from(t)) parameters.push_back(*parameter);
  }
  return parameters;
}

Tensors Graph::operator()(const Tensors& arguments, const Rewrite& rewrite) const {
  if (arguments.size() != inputs.size())
    throw InputError("the graph takes {} inputs, not {}", inputs.size(), arguments.size());
  std::unordered_map<const Node*, Tensor> copies;
  for (std::size_t i = 0; i < inputs.size(); ++i) copies[&inputs[i].node()] = arguments[i];
  const auto translate = [&](Tensors tensors) {
    for (Tensor& t : tensors) {
      const auto copy = t ? copies.find(&t.node()) : copies.end();
      if (copy != copies.end()) t = copy->second.sibling(copy->second.index() + t.index());
    }
    return tensors;
  };
  for (const Tensor& t : ancestors(outputs, [&](const Node& node) { return copies.contains(&node); })) {
    const Node& node = t.node();
    if (!node.op) continue;
    const Tensor copy = named(record(node.op, translate(node.inputs)), node.name);
    copies[&node] = rewrite ? rewrite(t, copy) : copy;
  }
  return translate(outputs);
}

}  // namespace shohin
