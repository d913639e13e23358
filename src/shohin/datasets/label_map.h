// A dense task's label for one image: a class, or some numbers, for each pixel.
#pragma once

#include "shohin/datasets/sample.h"

namespace shohin {

inline constexpr Index kMostMaskClasses = 255;  // So that a class, or the lack of one, fits in a byte.

/// A file's own numbers: all 16 bits if it has them, and a palette's indices rather than its colours.
struct RawMap {
  static constexpr std::uint32_t kColour = 1U << 24;

  ImageSize size;
  Index channels = 1;  // 1 or 3.
  std::vector<std::uint16_t> values;

  Index pixels() const { return size.width * size.height; }
  /// What a mask has at a pixel: its value if it is grey, and else kColour + 0xRRGGBB.
  std::uint32_t code(Index pixel) const;
};

/// It covers the whole upright image, but need not have the image's resolution.
struct LabelMap {
  ImageSize size;
  Index channels = 1;
  /// [height][width][channels]: classes' numbers, or values in the file's own unit. A void pixel is kUnknown.
  std::vector<float> values;
};

// Both throw an InputError that names the file.

RawMap read_raw_map(const std::string& path);
LabelMap read_label_map(const DenseLabel&);

}  // namespace shohin
