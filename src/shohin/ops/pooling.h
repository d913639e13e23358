// Pooling over the height and width of [batch, channels, height, width].
#pragma once

#include <optional>

#include "shohin/core/tensor.h"
#include "shohin/ops/window.h"

namespace shohin {

struct Pooling {
  Pair kernel = 2;
  std::optional<Pair> stride;  // The kernel, unless given.
  Padding padding = 0;         // Less than the dilated kernel.
  bool count_padding = false;  // Whether an average's divisor includes the padding.
  Pair dilation = 1;
  bool round_up = false;  // Adds a last window that overhangs the padding, unless it would start past the image.
};

/// Padding never wins. Of equal maxima, one gets the whole gradient.
Tensor max_pool(const Tensor& x, const Pooling& = {});
Tensor average_pool(const Tensor& x, const Pooling& = {});
/// Gives [batch, channels].
Tensor global_average_pool(const Tensor& x);
Tensor global_max_pool(const Tensor& x);

}  // namespace shohin
