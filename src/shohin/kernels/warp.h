// Turns a batch of 8-bit images into a network's input: an affine warp, normalisation and a cut-out box.
#pragma once

#include <cstdint>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// The rows of a warp's settings. Output pixel (x, y) is sampled bilinearly at
/// (xx * x + xy * y + x0, yx * x + yy * y + y0), black outside the image. It is 0 inside the half-open box.
enum WarpSetting : std::uint8_t { kXx, kXy, kX0, kYx, kYy, kY0, kLeft, kTop, kRight, kBottom, kWarpSettings };

/// The rows of a scene's settings. Right of the seam, below it, or both, lie tiles 1, 2 and 3. Each has a place in the
/// batch, and an x and a y to add to the position. Then comes a matrix of three by three for the colours.
enum SceneSetting : std::uint8_t {
  kSeamX = 0,
  kSeamY = 1,
  kTiles = 2,
  kColours = kTiles + 9,
  kSceneSettings = kColours + 9
};

SHOHIN_ON_ANY_DEVICE int tile_setting(int tile) { return kTiles + 3 * (tile - 1); }

inline constexpr int kMaxImageChannels = 4;

struct Warp {
  Index batch, lanes, channels, height, width;
  const std::uint8_t* pixels;  // [batch][height][width][channels], with three readable bytes behind them.
  const float* settings;       // [kWarpSettings][batch]
  float scale[kMaxImageChannels], shift[kMaxImageChannels];
  float* output;
  bool nearest = false;           // For labels, which must not blend: each coordinate c becomes floor(c + 0.5).
  const float* picks = nullptr;   // Optional, [batch]: which of `pixels`' images the batch takes.
  Index images = 0;               // In `pixels`.
  const float* scenes = nullptr;  // Optional, [kSceneSettings][batch].
};

/// The image that a place in the batch takes for one of its tiles. A number that names none gives the first.
SHOHIN_ON_ANY_DEVICE Index picked_image(const Warp& w, Index n, int tile = 0) {
  const auto checked = [](float number, Index count) {
    return number >= 0 && number < static_cast<float>(count) ? static_cast<Index>(number) : 0;
  };
  if (tile > 0) n = checked(w.scenes[tile_setting(tile) * w.batch + n], w.batch);
  return w.picks ? checked(w.picks[n], w.images) : n;
}

}  // namespace shohin::kernels
