#include "shohin/nas/prune/latency_limit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shohin {

KeepRatios within_budget(const Budget& budget, const Graph& network, const std::vector<PrunableLayer>& layers,
                         const KeepRatios& keep) {
  const auto scaled = [&](double octaves) {
    KeepRatios ratios = keep;
    for (std::size_t i = 0; i < layers.size(); ++i)
      ratios[i] = std::max(layers[i].least_keep(), keep[i] * std::exp2(-octaves));
    return ratios;
  };
  const auto pruned = [&](double octaves) {
    const KeepRatios ratios = scaled(octaves);
    std::map<const Node*, Tensor> copies;
    for (std::size_t i = 0; const PrunableLayer& layer : layers) {
      std::vector<float> values = mask_of_largest(layer.importances(), layer.kept_at(ratios[i++]));
      for (float& value : values) value *= 0.01F;  // Only the zeros count, if nothing overflows.
      copies[&layer.weight().node()] = Parameter("", layer.weight().shape(), std::move(values));
    }
    return Graph{network.inputs, network(network.inputs, [&](const Tensor& original, const Tensor& copy) {
                   Tensors inputs = copy.node().inputs;
                   for (Tensor& in : inputs) in = in && copies.contains(&in.node()) ? copies[&in.node()] : in;
                   return record(original.node().op, inputs);
                 })};
  };
  if (budget.admits(pruned(0))) return keep;
  double too_few = 0;
  double enough = 9;  // Down to the least that any layer keeps.
  budget.require(pruned(enough), "the model with hardly a weight left", "train a smaller one, or at a smaller --size");
  for (int halving = 0; halving < 7; ++halving) {
    const double middle = std::midpoint(too_few, enough);
    (budget.admits(pruned(middle)) ? enough : too_few) = middle;
  }
  return scaled(enough);
}

}  // namespace shohin
