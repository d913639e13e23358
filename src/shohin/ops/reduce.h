// Reductions, and broadcasting, which is the sum's mirror image.
#pragma once

#include <optional>

#include "shohin/core/tensor.h"

namespace shohin {

struct Reduce {
  Shape axes;  // Empty: all. Negative ones count from the end.
  bool keep_axes = false;
};

Tensor sum(const Tensor& x, const Reduce& = {});
Tensor mean(const Tensor& x, const Reduce& = {});
/// Of equal maxima, one gets the whole gradient.
Tensor max(const Tensor& x, const Reduce& = {});

/// NumPy's rule. Nothing if the shapes do not agree.
std::optional<Shape> broadcast_shape(const Shape&, const Shape&);
Tensor broadcast_to(const Tensor& x, const Shape&);
/// Sums over the axes along which `shape` would be broadcast to that of `x`.
Tensor sum_to(const Tensor& x, const Shape&);

}  // namespace shohin
