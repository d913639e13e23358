// Ops that move elements without changing them. Negative axes count from the end.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// Row-major, as in NumPy. A size of 0 copies the input's size on that axis, and one size of -1 takes what
/// is left; a network that uses them for the batch and the image works at any batch and size.
Tensor reshape(const Tensor& x, const Shape&);

struct SliceRange {
  Index start = 0;            // Negative positions count from the end, as in Python.
  Index stop = kMaxElements;  // Clipped to the axis.
  Index step = 1;
};
Tensor slice(const Tensor& x, Index axis, SliceRange);

/// Axis i of the result is axis `order[i]` of `x`.
Tensor transpose(const Tensor& x, const Shape& order);

enum class Border : std::uint8_t {
  zeros,
  reflect,  // About the first and the last element, so it adds less than the axis has.
  edge,     // Repeats them.
};
/// Adds elements at both ends of an axis.
Tensor pad(const Tensor& x, Index axis, Index before, Index after, Border = Border::zeros);

/// Along the channels this is free: the parts are written straight into the whole.
Tensor concat(const Tensors& parts, Index axis = 1);

}  // namespace shohin
