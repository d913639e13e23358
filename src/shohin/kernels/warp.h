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
  bool nearest = false;          // For labels, which must not blend: each coordinate c becomes floor(c + 0.5).
  const float* picks = nullptr;  // Optional, [batch]: which of `pixels`' images the batch takes.
  Index images = 0;              // In `pixels`.
};

/// The image that a place in the batch takes. A pick that names none gives the first.
SHOHIN_ON_ANY_DEVICE Index picked_image(const Warp& w, Index n) {
  if (!w.picks) return n;
  return w.picks[n] >= 0 && w.picks[n] < static_cast<float>(w.images) ? static_cast<Index>(w.picks[n]) : 0;
}

}  // namespace shohin::kernels
