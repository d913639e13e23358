// Mosaics, changes of colour, and where they and the warp leave an image's boxes.
#pragma once

#include "shohin/core/random.h"
#include "shohin/datasets/image_cache.h"

namespace shohin {

/// Joins three other images of the batch to the lower right corner of image `n`, and moves its view to somewhere around
/// that corner (Bochkovskiy et al., 2020).
void draw_mosaic(Batch&, Index n, ImageSize, Random&);

/// Changes brightness and saturation by up to this share, and turns the hue a little.
void draw_colours(SceneSettings&, float share, Index channels, Random&);

/// From each image's own boxes to those in its view. One that is mostly out of sight is dropped, as is a crowd.
void warp_boxes(Batch&, ImageSize);

}  // namespace shohin
