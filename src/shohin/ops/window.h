// The sizes that describe a sliding window, for convolution and pooling.
#pragma once

#include "shohin/core/shape.h"

namespace shohin {

/// A height and a width. One number stands for both.
struct Pair {
  Index y, x;

  constexpr Pair(Index both) : y(both), x(both) {}  // NOLINT(google-explicit-constructor)
  constexpr Pair(Index y, Index x) : y(y), x(x) {}
};

/// Zeros around an image. One number stands for all sides, and two for height and width.
struct Padding {
  Index top, left, bottom, right;

  constexpr Padding(Index all) : Padding(all, all) {}  // NOLINT(google-explicit-constructor)
  constexpr Padding(Index y, Index x) : Padding(y, x, y, x) {}
  constexpr Padding(Index top, Index left, Index bottom, Index right)
      : top(top), left(left), bottom(bottom), right(right) {}
};

/// How many windows of `extent` fit into `size`. Zero if none does.
constexpr Index window_count(Index size, Index extent, Index stride) {
  return size < extent ? 0 : (size - extent) / stride + 1;
}

}  // namespace shohin
