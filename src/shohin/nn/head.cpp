#include "shohin/nn/head.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/core/op.h"
#include "shohin/nn/layers.h"

namespace shohin {
namespace {

bool made_by(const Tensor& t, std::initializer_list<std::string_view> ops) {
  return t.node().op && std::ranges::count(ops, t.node().op->name()) > 0;
}

/// What the head reads, or the last output itself if there is no head.
Tensor features_of(const Graph& network) {
  Tensor t = network.outputs.back();
  while (made_by(t, {"reshape", "sigmoid", "softmax", "log_softmax"}) ||
         (made_by(t, {"add"}) &&
          std::ranges::any_of(t.node().inputs, [](const Tensor& in) { return Parameter::from(in).has_value(); }))) {
    const Tensors inputs = t.node().inputs;
    t = Parameter::from(inputs[0]) ? inputs.back() : inputs[0];
  }
  const bool is_linear = made_by(t, {"convolution"}) && t.size(2) * t.size(3) == 1;
  if (!is_linear) return network.outputs.back();
  const Tensor& features = t.node().inputs[0];
  return made_by(features, {"reshape"}) && features.node().inputs[0].rank() == 2 ? features.node().inputs[0] : features;
}

}  // namespace

Parameters head_of(const Graph& network) {
  const Parameters body = parameters_of({features_of(network)});
  Parameters head = parameters_of({network.outputs.back()});
  std::erase_if(head, [&](const Parameter& p) { return std::ranges::count(body, p) > 0; });
  return head;
}

Graph with_new_head(const Graph& network, Index classes, std::uint64_t seed) {
  Tensor features = features_of(network);
  if (features.rank() == 4) features = global_average_pool(features);
  if (features.rank() != 2)
    throw InputError("a head needs features or maps, and the network ends in the shape {}",
                     to_string(features.shape()));
  std::string name = "head";
  const auto is_taken = [&](const Parameter& p) { return p.name().starts_with(name + "."); };
  while (std::ranges::any_of(parameters_of({features}), is_taken)) name.insert(0, "new_");
  return {network.inputs, {linear(Scope(seed) / name, features, classes)}};
}

}  // namespace shohin
