#include "shohin/model/merge_branches.h"

#include <algorithm>

#include "shohin/core/op.h"
#include "shohin/model/channel_map.h"

namespace shohin {
namespace {

std::vector<float> values_of(const Tensor& t) { return Parameter::from(t).value().read(); }

/// A dense square convolution that is centred on its input, perhaps with a batch norm behind it.
struct Branch {
  Tensor convolution, norm;

  static std::optional<Branch> of(const Tensor& t, Index kernel) {
    const bool has_norm = made_by(t, "batch_norm");
    const Branch branch{has_norm ? t.node().inputs[0] : t, has_norm ? t : Tensor()};
    if (!made_by(branch.convolution, "convolution")) return std::nullopt;
    for (const Tensor& layer : {branch.convolution, t}) {
      const auto is_computed = [](const Tensor& in) { return in && !Parameter::from(in); };
      if (std::ranges::any_of(std::span(layer.node().inputs).subspan(1), is_computed)) return std::nullopt;
    }
    const Tensor& weight = branch.convolution.node().inputs[1];
    const bool suits = weight.size(2) == kernel && weight.size(3) == kernel && branch.setting("groups")[0] == 1 &&
                       branch.setting("dilation") == std::vector{1.0, 1.0} &&
                       branch.setting("padding") == std::vector(4, static_cast<double>(kernel - 1) / 2);
    return suits ? std::optional(branch) : std::nullopt;
  }

  const Tensor& input() const { return convolution.node().inputs[0]; }
  std::vector<double> setting(const char* key) const { return convolution.node().op->attributes().value().at(key); }

  /// Adds its own, with the batch norm folded in, to the weights and biases of a 3x3 convolution.
  void add_to(std::vector<float>& weights, std::vector<float>& biases) const {
    const Tensors& own = convolution.node().inputs;
    const std::size_t channels = biases.size();
    const auto [scales, shifts] = ChannelMap::after(convolution, norm).value();
    const std::vector<float> taps = values_of(own[1]);
    const std::size_t step = weights.size() / taps.size();
    const std::size_t fan_in = taps.size() / channels;
    for (std::size_t c = 0; c < channels; ++c) {
      for (std::size_t i = c * fan_in; i < (c + 1) * fan_in; ++i) weights[i * step + step / 2] += taps[i] * scales[c];
      biases[c] += shifts[c];
    }
  }
};

/// The terms of a sum of two or three, in any order. Absent unless they make a block.
Tensor merged(const Tensors& terms) {
  std::optional<Branch> wide;
  std::optional<Branch> narrow;
  for (const Tensor& term : terms) {
    if (!wide) wide = Branch::of(term, 3);
    if (!narrow) narrow = Branch::of(term, 1);
  }
  if (!wide || !narrow || wide->input() != narrow->input() || wide->setting("stride") != narrow->setting("stride"))
    return {};
  const auto has_other_shape = [&](const Tensor& term) { return term.shape() != terms[0].shape(); };
  if (std::ranges::any_of(terms, has_other_shape) || (terms.size() == 3 && terms[2] != wide->input())) return {};

  const Node& node = wide->convolution.node();
  const Shape& shape = node.inputs[1].shape();
  std::vector<float> weights(elements(shape));
  std::vector<float> biases(shape[0]);
  wide->add_to(weights, biases);
  narrow->add_to(weights, biases);
  for (Index c = 0; terms.size() == 3 && c < shape[0]; ++c) weights[(c * shape[1] + c) * 9 + 4] += 1;
  const std::string& name = node.inputs[1].node().name;
  return named(record(node.op, {wide->input(), Parameter(name + ".merged", shape, std::move(weights)),
                                Parameter(name + ".merged_bias", {shape[0]}, std::move(biases))}),
               node.name);
}

}  // namespace

Graph with_branches_merged(const Graph& network) {
  Tensor last_merged;
  Tensors last_terms;
  const Tensors outputs = network(network.inputs, [&](const Tensor& /*original*/, const Tensor& copy) {
    if (!made_by(copy, "add")) return copy;
    Tensors terms = copy.node().inputs;
    if (terms[1] == last_merged) std::swap(terms[0], terms[1]);
    if (terms[0] == last_merged) terms = {last_terms[0], last_terms[1], terms[1]};
    const Tensor one = merged(terms);
    if (one && terms.size() == 2) last_merged = one, last_terms = terms;
    return one ? one : copy;
  });
  return last_merged ? Graph{network.inputs, outputs} : network;
}

}  // namespace shohin
