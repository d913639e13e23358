#include "shohin/model/channel_map.h"

#include <cmath>

#include "shohin/core/op.h"
#include "shohin/core/parameter.h"

namespace shohin {

std::optional<ChannelMap> ChannelMap::after(const Tensor& convolution, const Tensor& norm) {
  const Index channels = convolution.size(1);
  const Tensors& own = convolution.node().inputs;
  Tensors needed{own.size() > 2 ? own[2] : Tensor()};
  if (norm) needed.insert(needed.end(), norm.node().inputs.begin() + 1, norm.node().inputs.end());
  std::vector<std::vector<float>> values;
  for (const Tensor& t : needed) {
    const std::optional<Parameter> p = Parameter::from(t);
    if (t && !p) return std::nullopt;
    values.push_back(p ? p->read() : std::vector<float>(channels));
  }
  ChannelMap map{std::vector<float>(channels, 1), values[0]};
  if (!norm) return map;
  const auto& [gamma, beta, mean, variance] = std::tie(values[1], values[2], values[3], values[4]);
  const auto epsilon = static_cast<float>(norm.node().op->attributes().value().at("epsilon")[0]);
  for (Index c = 0; c < channels; ++c) {
    map.scales[c] = gamma[c] / std::sqrt(variance[c] + epsilon);
    map.shifts[c] = (map.shifts[c] - mean[c]) * map.scales[c] + beta[c];
  }
  return map;
}

}  // namespace shohin
