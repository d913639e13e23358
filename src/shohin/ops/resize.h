// Changes the height and width of [batch, channels, height, width].
#pragma once

#include "shohin/core/tensor.h"
#include "shohin/ops/window.h"

namespace shohin {

enum class Interpolation : std::uint8_t {
  nearest,   // Output pixel i copies input pixel floor(i * in / out).
  bilinear,  // Between pixel centres, without antialiasing.
  corners,   // Bilinear, with the centres of the corner pixels aligned.
};

/// Where output pixel `i` of `out` lies among the `in` pixels of the input.
double source_position(Interpolation, Index i, Index out, Index in);

Tensor resize(const Tensor& x, Pair size, Interpolation = Interpolation::nearest);
/// By whole factors, so that the network still works at any image size.
Tensor upsample(const Tensor& x, Pair factor, Interpolation = Interpolation::nearest);

}  // namespace shohin
