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

/// Maps of the images' size, from a decoder's. Those are larger where the strides did not divide a side.
inline Tensor dense_head(const Scope& s, const Tensor& features, Index channels, const Tensor& images) {
  Tensor maps = transposed_conv(s, features, channels, {.kernel = 3, .bias = true});
  for (const Index axis : {2, 3}) {
    if (maps.size(axis) > images.size(axis)) maps = slice(maps, axis, {.stop = images.size(axis)});
  }
  return maps;
}

}  // namespace shohin
