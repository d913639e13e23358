#include "shohin/core/autograd.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "shohin/core/error.h"
#include "shohin/core/graph.h"
#include "shohin/core/op.h"

namespace shohin {
namespace {

/// The nodes through which a change in `sources` can flow.
std::unordered_set<const Node*> downstream(const Tensors& nodes, const Tensors& sources) {
  std::unordered_set<const Node*> reached;
  for (const Tensor& source : sources) reached.insert(&source.node());
  for (const Tensor& t : nodes) {
    if (std::ranges::any_of(t.node().inputs, [&](const Tensor& in) { return in && reached.contains(&in.node()); })) {
      reached.insert(&t.node());
    }
  }
  return reached;
}

}  // namespace

Tensors differentiate(const Tensor& loss, const Tensors& sources, Tensor (*add)(const Tensor&, const Tensor&)) {
  if (loss.elements() != 1)
    throw InputError("grad: the loss has the shape {}, not one element", to_string(loss.shape()));
  const Tensors nodes = ancestors({loss});
  const auto reached = downstream(nodes, sources);
  std::unordered_map<const Node*, Tensor> gradients{{&loss.node(), constant(loss.shape(), {1})}};

  for (auto output = nodes.rbegin(); output != nodes.rend(); ++output) {
    const Node& node = output->node();
    Backward backward{node.inputs, *output, gradients[&node], {}};
    for (const Tensor& in : node.inputs) backward.needed.push_back(in && reached.contains(&in.node()));
    if (!backward.gradient || std::ranges::count(backward.needed, true) == 0) continue;

    const Tensors shares = node.op->gradient(backward);
    for (std::size_t i = 0; i < std::min(shares.size(), node.inputs.size()); ++i) {
      if (!backward.needed[i] || !shares[i]) continue;
      if (node.inputs[i].index() != 0) throw InputError("grad: only the first output of an op has a gradient");
      if (shares[i].node().name.empty()) named(shares[i], node.name);
      Tensor& sum = gradients[&node.inputs[i].node()];
      sum = sum ? add(sum, shares[i]) : shares[i];
    }
  }

  Tensors result;
  for (const Tensor& source : sources) result.push_back(gradients[&source.node()]);
  return result;
}

}  // namespace shohin
