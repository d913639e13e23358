// An 8-bit image in memory.
#pragma once

#include <cstdint>
#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

struct ImageSize {
  Index width = 0;
  Index height = 0;

  bool operator==(const ImageSize&) const = default;
};

/// Where an image lies in a network's input.
struct Placement {
  Index left = 0, top = 0;
  ImageSize size;
};

struct Image {
  ImageSize size;
  Index channels = 0;                // 1 for grey, 3 for RGB.
  std::vector<std::uint8_t> pixels;  // [height][width][channels]
};

}  // namespace shohin
