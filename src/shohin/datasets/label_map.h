// A dense task's label for one image: a class, or some numbers, for each pixel.
#pragma once

#include "shohin/datasets/sample.h"

namespace shohin {

inline constexpr Index kMostMaskClasses = 255;  // So that a class, or the lack of one, fits in a byte.

/// It covers the whole upright image, but need not have the image's resolution.
struct LabelMap {
  ImageSize size;
  Index channels = 1;
  /// [height][width][channels]: classes' numbers, or values in the file's own unit. A void pixel is kUnknown.
  std::vector<float> values;
};

/// Throws an InputError that names the file.
LabelMap read_label_map(const LabelFile&);

}  // namespace shohin
