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

/// One image's row of the settings for a mosaic and for its colours. The default changes nothing.
struct SceneSettings {
  static constexpr float kNoSeam = 1e30F;

  /// Another image, by its place in the batch, and what to add to a position to be in it.
  struct Tile {
    float image = 0, x0 = 0, y0 = 0;
  };

  float seam_x = kNoSeam, seam_y = kNoSeam;                 // Among the positions that the warp samples.
  Tile tiles[3];                                            // Right of the seam, below it, and both.
  float colours[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};  // Times a pixel. The result is clipped to a byte's range.

  bool is_mosaic() const { return seam_x != kNoSeam; }
};

inline constexpr Index kSceneSettings = sizeof(SceneSettings) / sizeof(float);

/// A network sees (pixel / 255 - mean) / std, with one mean and one std per channel.
struct Normalisation {
  std::vector<float> mean;
  std::vector<float> std;

  struct Map {
    float scale, shift;
  };
  Map of_bytes(Index channel) const { return {1 / (255 * std[channel]), -mean[channel] / std[channel]}; }
};

/// `pixels` holds bytes [batch, height, width, channels], with at most four channels, and `settings` is
/// [batch, kWarpSettings]. The result is [batch, channels, height, width].
///
/// With `picks`, which is [batch], `pixels` may hold a whole dataset, and the batch is its images of those numbers.
/// `scenes` is [batch, kSceneSettings].
Tensor warp(const Tensor& pixels, const Tensor& settings, const Normalisation&, const Tensor& picks = {},
            const Tensor& scenes = {});

/// Moves dense labels as `warp` moves their images. Each result is the nearest pixel's byte as it is, and 0 outside the
/// image and inside the box.
Tensor warp_labels(const Tensor& bytes, const Tensor& settings, const Tensor& picks = {});

}  // namespace shohin
