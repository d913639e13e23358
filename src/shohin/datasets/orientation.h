// Turns photos upright by their EXIF orientation.
#pragma once

#include <utility>
#include <vector>

#include "shohin/model/file.h"
#include "shohin/model/image.h"

namespace shohin {

/// That of a JPEG, PNG or WebP file. 1, which is upright, for a file that does not say or is of another format.
int orientation_of(const Bytes& file);

/// `values` has the pixels row by row, each with its channels together.
template <class Value>
void turn_upright(std::vector<Value>& values, ImageSize& size, int orientation) {
  if (orientation < 2 || orientation > 8) return;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const auto [width, height] = size;
  const Index channels = std::ssize(values) / (width * height);
  const std::vector<Value> stored = std::exchange(values, std::vector<Value>(values.size()));
  if (transposed) size = {height, width};
  auto next = values.begin();
  for (Index row = 0; row < size.height; ++row) {
    for (Index column = 0; column < size.width; ++column) {
      const auto [x, y] = transposed ? std::pair(row, column) : std::pair(column, row);
      const Index from = (from_bottom ? height - 1 - y : y) * width + (from_right ? width - 1 - x : x);
      for (Index c = 0; c < channels; ++c) *next++ = stored[from * channels + c];
    }
  }
}

}  // namespace shohin
