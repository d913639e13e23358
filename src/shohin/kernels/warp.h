// Turns a batch of 8-bit images into a network's input: an affine warp, normalisation and a cut-out box.
#pragma once

#include <cstdint>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// The rows of a warp's settings. Output pixel (x, y) is sampled bilinearly at
/// (xx * x + xy * y + x0, yx * x + yy * y + y0), black outside the image. It is 0 inside the half-open box.
enum WarpSetting : std::uint8_t { kXx, kXy, kX0, kYx, kYy, kY0, kLeft, kTop, kRight, kBottom, kWarpSettings };

inline constexpr int kMaxImageChannels = 4;

struct Warp {
  Index batch, lanes, channels, height, width;
  const std::uint8_t* pixels;  // [batch][height][width][channels], with three readable bytes behind them.
  const float* settings;       // [kWarpSettings][batch]
  float scale[kMaxImageChannels], shift[kMaxImageChannels];
  float* output;
  bool nearest = false;  // For labels, which must not blend: each coordinate c becomes floor(c + 0.5).
};

}  // namespace shohin::kernels
