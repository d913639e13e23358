#include "shohin/nas/quantize/int8_layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "shohin/core/op.h"
#include "shohin/model/channel_map.h"
#include "shohin/model/summary.h"

namespace shohin {
namespace {

using kernels::ByteGrid;

/// Calls `visit(channel, weights)` on runs of the weights, each of which serves one output channel.
void for_each_run(const Node& layer, std::span<float> weights,
                  const std::function<void(Index, std::span<float>)>& visit) {
  const Shape& shape = layer.inputs[1].shape();
  const Index taps = shape[2] * shape[3];
  const Index groups = static_cast<Index>(layer.op->attributes().value().at("groups")[0]);
  const bool transposed = layer.op->name() == "transposed_convolution";
  for (Index row = 0; row < shape[0]; ++row) {
    const auto own = weights.subspan(row * shape[1] * taps, shape[1] * taps);
    if (!transposed) visit(row, own);
    for (Index i = 0; transposed && i < shape[1]; ++i)
      visit(row / (shape[0] / groups) * shape[1] + i, own.subspan(i * taps, taps));
  }
}

Int8Parameters rounded(const std::string& name, const Tensor& convolution, const Tensor& norm, ByteGrid input) {
  constexpr float kLargestExactBias = 1 << 24;
  const Node& node = convolution.node();
  const Parameter original = weight_behind(node.inputs[1]).value();
  std::vector<float> weights = original.read();
  auto [scales, biases] = ChannelMap::after(convolution, norm).value();
  // A channel that is little more than its bias needs a step in which that can be counted.
  std::vector<float> steps;
  for (const float bias : biases) steps.push_back(std::max(1e-12F, std::abs(bias) / input.step / kLargestExactBias));
  for_each_run(node, weights, [&, &scales = scales](Index c, std::span<float> run) {
    for (float& weight : run) steps[c] = std::max(steps[c], std::abs(weight *= scales[c]) / kernels::kLargestWeight);
  });
  for_each_run(node, weights, [&](Index c, std::span<float> run) {
    for (float& weight : run) weight = static_cast<float>(std::lrint(weight / steps[c]));
  });
  for (std::size_t c = 0; c < steps.size(); ++c)
    biases[c] = std::round(biases[c] / (steps[c] * input.step)) * (steps[c] * input.step);

  const Shape channels{std::ssize(steps)};
  const bool has_bias = norm || (node.inputs.size() > 2 && node.inputs[2]);
  const bool fits = original.elements() / channels[0] <= kernels::kLargestFanIn;
  return {Parameter(name + ".int8", node.inputs[1].shape(), std::move(weights)),
          Parameter(name + ".int8_steps", channels, steps, Parameter::Kind::constant),
          has_bias ? Parameter(name + ".int8_bias", channels, biases) : Tensor(),
          fits ? std::optional(input) : std::nullopt};
}

}  // namespace

Int8Layers::Int8Layers(Graph network, const Calibrator& calibrate) : network_(std::move(network)) {
  find_layers();
  Tensors inputs;  // Layers that read the same tensor share its grid, and so its words.
  for (const Layer& layer : layers_) {
    const Tensor& x = layer.convolution.node().inputs[0];
    if (std::ranges::count(inputs, x) == 0) inputs.push_back(x);
  }
  const std::vector<ByteGrid> grids = inputs.empty() ? std::vector<ByteGrid>() : calibrate(inputs);
  for (Layer& layer : layers_) {
    const auto input = std::ranges::find(inputs, layer.convolution.node().inputs[0]) - inputs.begin();
    layer.parameters = rounded(layer.name, layer.convolution, layer.norm, grids[input]);
  }
}

void Int8Layers::find_layers() {
  const Tensors nodes = ancestors(network_.outputs);
  std::unordered_map<const Node*, Tensors> readers;
  for (const Tensor& t : network_.outputs) readers[&t.node()].emplace_back();
  for (const Tensor& t : nodes) {
    for (const Tensor& in : t.node().inputs) {
      if (in) readers[&in.node()].push_back(t);
    }
  }
  std::set<std::string> names;
  for (const Tensor& t : nodes) {
    const Node& node = t.node();
    const std::string_view op = node.op ? node.op->name() : "";
    if (op != "convolution" && op != "transposed_convolution") continue;
    if (!weight_behind(node.inputs[1]) || !ChannelMap::after(t, {})) continue;
    const Tensors& own = readers[&node];
    const bool has_norm = own.size() == 1 && made_by(own[0], "batch_norm") && ChannelMap::after(t, own[0]);
    std::string name = node.name.empty() ? "layer" : node.name;
    while (!names.insert(name).second) name += fmt::format(".{}", layers_.size());
    layers_.push_back({name, t, has_norm ? own[0] : Tensor()});
  }
}

Graph Int8Layers::network_with(const Precisions& precisions) const {
  std::unordered_map<const Node*, std::size_t> ends;
  for (std::size_t i = 0; const Layer& layer : layers_)
    ends[&(layer.norm ? layer.norm : layer.convolution).node()] = i++;
  return {network_.inputs, network_(network_.inputs, [&](const Tensor& original, const Tensor& copy) {
            const auto end = ends.find(&original.node());
            if (end == ends.end() || precisions[end->second] == Precision::float32) return copy;
            const Layer& layer = layers_[end->second];
            Int8Parameters parameters = layer.parameters;
            if (precisions[end->second] == Precision::int8_weights) parameters.input.reset();
            return named(in_int8(layer.norm ? copy.node().inputs[0] : copy, parameters), layer.name);
          })};
}

}  // namespace shohin
