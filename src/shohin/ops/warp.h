// From a batch of 8-bit images to a network's input, with augmentation, inside the plan.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// One image's row of a warp's settings. The default changes nothing.
struct WarpSettings {
  /// Output pixel (x, y) is sampled bilinearly at (xx * x + xy * y + x0, yx * x + yy * y + y0).
  /// Outside the image is black.
  float xx = 1, xy = 0, x0 = 0;
  float yx = 0, yy = 1, y0 = 0;
  /// The output is 0, the mean colour, inside this half-open box.
  float left = 0, top = 0, right = 0, bottom = 0;
};

inline constexpr Index kWarpSettings = sizeof(WarpSettings) / sizeof(float);

/// A network sees (pixel / 255 - mean) / std, with one mean and one std per channel.
struct Normalisation {
  std::vector<float> mean;
  std::vector<float> std;
};

/// `pixels` holds bytes [batch, height, width, channels], with at most four channels, and `settings` is
/// [batch, kWarpSettings]. The result is [batch, channels, height, width].
///
/// With `picks`, which is [batch], `pixels` may hold a whole dataset, and the batch is its images of those numbers.
Tensor warp(const Tensor& pixels, const Tensor& settings, const Normalisation&, const Tensor& picks = {});

/// Moves dense labels as `warp` moves their images. Each result is the nearest pixel's byte as it is, and 0 outside the
/// image and inside the box.
Tensor warp_labels(const Tensor& bytes, const Tensor& settings, const Tensor& picks = {});

}  // namespace shohin
