// What a batch norm does in inference, for rewrites that fold it into weights.
#pragma once

#include <optional>

#include "shohin/core/tensor.h"

namespace shohin {

/// x * scale + shift, per channel.
struct ChannelMap {
  std::vector<float> scales, shifts;

  /// From a convolution's products to the result of `norm`, or to its own if that is absent. Nothing if the bias or one
  /// of the norm's coefficients is computed.
  static std::optional<ChannelMap> after(const Tensor& convolution, const Tensor& norm);
};

}  // namespace shohin
