// The per-channel primitives from which biases and batch norm are built. They serve expansions and gradient
// rules, and have no gradient of their own.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// x * scale + shift, where either may be absent.
Tensor channel_affine(const Tensor& x, const Tensor& scale, const Tensor& shift);

struct ChannelMoments {
  Tensor mean;
  Tensor variance;  // Biased.
};
ChannelMoments channel_moments(const Tensor& x);

struct ChannelSums {
  Tensor plain;     // Of x.
  Tensor weighted;  // Of x * weights.
};
/// `weights` has the shape of `x`, or is absent.
ChannelSums channel_sums(const Tensor& x, const Tensor& weights = {});

}  // namespace shohin
