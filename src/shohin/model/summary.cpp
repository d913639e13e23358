#include "shohin/model/summary.h"

#include <algorithm>
#include <unordered_set>

#include "shohin/core/op.h"
#include "shohin/model/merge_branches.h"

namespace shohin {
namespace {

Index nonzeros(const Parameter& p) { return p.elements() - (p.rank() > 1 ? std::ranges::count(p.read(), 0.0F) : 0); }

}  // namespace

std::optional<Parameter> weight_behind(Tensor t) {
  while (made_by(t, "reshape")) t = Tensor(t.node().inputs[0]);
  const auto parameter = Parameter::from(t);
  return parameter && parameter->kind() == Parameter::Kind::weight ? parameter : std::nullopt;
}

Cost& Cost::operator+=(const Cost& more) {
  return *this = {params + more.params, nonzero_params + more.nonzero_params, macs + more.macs,
                  nonzero_macs + more.nonzero_macs};
}

Summary summarise(const Tensors& outputs) {
  Summary summary;
  std::unordered_set<const Node*> counted;
  for (const Tensor& t : ancestors(outputs)) {
    const Node& node = t.node();
    if (!node.op || weight_behind(t)) continue;
    Cost cost{.macs = node.op->macs(node), .nonzero_macs = node.op->macs(node)};
    for (const Tensor& in : node.inputs) {
      const auto weight = weight_behind(in);
      if (!weight) continue;
      const Index kept = nonzeros(*weight);
      if (weight->rank() > 1) cost.nonzero_macs = cost.macs / weight->elements() * kept;
      if (!counted.insert(&weight->node()).second) continue;
      cost.params += weight->elements();
      cost.nonzero_params += kept;
    }
    summary.total += cost;
    if (!node.name.empty() || cost.macs > 0 || cost.params > 0)
      summary.layers.push_back({node.name, std::string(node.op->name()), t.shape(), cost});
  }
  return summary;
}

bool is_quantized(const Graph& network) {
  return std::ranges::any_of(ancestors(network.outputs),
                             [](const Tensor& t) { return t.node().op && t.node().op->name().starts_with("int8"); });
}

Cost fused_cost(const Graph& network) {
  const Tensors outputs = with_branches_merged(network).outputs;
  Cost cost = summarise(outputs).total;
  for (const Tensor& t : ancestors(outputs)) {
    if (!made_by(t, "batch_norm")) continue;
    const Node& before = t.node().inputs[0].node();
    if (!before.op || !before.op->name().ends_with("convolution")) continue;
    const Index saved = (before.inputs.size() > 2 && before.inputs[2] ? 2 : 1) * t.size(1);
    cost += {.params = -saved, .nonzero_params = -saved};
  }
  return cost;
}

}  // namespace shohin
