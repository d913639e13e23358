// Pieces that the zoo's networks share.
#pragma once

#include <algorithm>

#include "shohin/nn/layers.h"

namespace shohin {

/// A channel count under a width multiplier, rounded down.
inline Index scaled(Index channels, double width) {
  return std::max<Index>(1, static_cast<Index>(static_cast<double>(channels) * width));
}

inline Tensor classifier(const Scope& s, const Tensor& features, Index classes) {
  return linear(s, global_average_pool(features), classes);
}

}  // namespace shohin
