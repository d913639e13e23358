// From a network's outputs to answers. Evaluation, prediction and the runtime all decode here.
#pragma once

#include "shohin/model/model.h"

namespace shohin {

struct Classification {
  Index label;  // An index into the task's classes.
  float score;  // Its probability.
};

/// The part of decoding that runs in the plan. A classification's logits become probabilities, and a segmentation's
/// become each pixel's class, as [batch, 1, height, width]. Values stay as they are.
Tensors decode(const std::vector<Task>&, Tensors outputs);

// Both throw a std::range_error on what is not a number.

/// The best of one image's probabilities.
Classification classify(std::span<const float> probabilities);
void require_finite(std::span<const float> decoded);

/// Which of the `from` pixels along a side lies under the centre of pixel `i` of `to`.
constexpr Index nearest_pixel(Index i, Index to, Index from) { return (2 * i + 1) * from / (2 * to); }

/// Stretches [channel][height][width] to another size, by nearest neighbour. `out` has room for all channels.
template <class Value>
void stretch_map(std::span<const float> map, ImageSize from, ImageSize to, Value* out) {
  for (; !map.empty(); map = map.subspan(from.width * from.height)) {
    for (Index y = 0; y < to.height; ++y) {
      const float* row = &map[nearest_pixel(y, to.height, from.height) * from.width];
      // As nearest_pixel, without a division for each pixel.
      for (Index x = 0, source = 0; x < to.width; ++x) {
        while ((source + 1) * 2 * to.width <= (2 * x + 1) * from.width) ++source;
        *out++ = static_cast<Value>(row[source]);
      }
    }
  }
}

}  // namespace shohin
