// Which random changes training images get. This only draws their settings; the warp op applies them.
#pragma once

#include "shohin/core/random.h"
#include "shohin/model/image.h"
#include "shohin/ops/warp.h"

namespace shohin {

struct Augmentation {
  bool flip = false;    // Mirrors half of the images, left to right.
  Index shift = 0;      // Up to this many whole pixels along each axis.
  Index affine = 0;     // Rotates by up to this many degrees, and zooms by up to as many percent.
  Index cutout = 0;     // The side of a square, centred on a random pixel, that is blanked.
  Index zoom = 0;       // Enlarges by up to this many percent, or shrinks by as large a factor.
  Index colour = 0;     // Changes brightness and saturation by up to this many percent, and the hue a little.
  bool mosaic = false;  // Shows parts of four images at once. Only boxes can follow that.

  bool needs_scenes() const { return mosaic || colour > 0; }

  /// From text such as "flip,shift:4,affine:10,cutout:16" or "none".
  static Augmentation parse(std::string_view);
  std::string to_string() const;

  WarpSettings draw(Random&, ImageSize) const;
};

}  // namespace shohin
