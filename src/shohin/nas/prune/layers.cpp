#include "shohin/nas/prune/layers.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "shohin/core/op.h"
#include "shohin/model/channel_map.h"
#include "shohin/model/summary.h"

namespace shohin {

std::vector<float> PrunableLayer::importances() const {
  std::vector<float> scores = weight_.read();
  for (float& score : scores) score = std::abs(score);
  const std::optional<ChannelMap> map = norm_ ? ChannelMap::after(norm_.node().inputs[0], norm_) : std::nullopt;
  for (std::size_t i = 0; map && i < scores.size(); ++i)
    scores[i] *= std::abs(map->scales[i / (scores.size() / map->scales.size())]);
  return scores;
}

std::vector<PrunableLayer> prunable_layers(const Graph& network) {
  const Tensors nodes = ancestors(network.outputs);
  std::unordered_map<const Node*, Tensor> norms;
  for (const Tensor& t : nodes) {
    if (made_by(t, "batch_norm")) norms[&t.node().inputs[0].node()] = t;
  }
  std::vector<PrunableLayer> layers;
  for (const Tensor& t : nodes) {
    const Node& node = t.node();
    const std::optional<Parameter> weight =
        node.op && node.op->name().ends_with("convolution") ? weight_behind(node.inputs[1]) : std::nullopt;
    if (!weight || weight->frozen()) continue;
    const auto shared = std::ranges::find(layers, *weight, &PrunableLayer::weight);
    if (shared != layers.end()) {
      shared->macs_ += node.op->macs(node);
    } else {
      layers.emplace_back(*weight, node.op->macs(node), node.op->name() == "convolution" ? norms[&node] : Tensor());
    }
  }
  return layers;
}

std::vector<float> mask_of_largest(std::span<const float> scores, Index count) {
  std::vector<float> mask(scores.size());
  if (count == 0) return mask;
  std::vector<float> sorted(scores.begin(), scores.end());
  std::ranges::nth_element(sorted, sorted.begin() + count - 1, std::greater());
  const float least = sorted[count - 1];
  Index ties = count - std::ranges::count_if(scores, [&](float score) { return score > least; });
  for (std::size_t i = 0; i < scores.size(); ++i)
    mask[i] = scores[i] > least || (scores[i] == least && ties-- > 0) ? 1 : 0;
  return mask;
}

}  // namespace shohin
