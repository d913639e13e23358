// Lists of axes, and positions counted along them.
#pragma once

#include <algorithm>
#include <numeric>

#include "shohin/core/shape.h"

namespace shohin {

/// `first`, `first` + 1 and so on, up to the last axis.
inline Shape all_axes(Index rank, Index first = 0) {
  Shape axes(std::max<Index>(0, rank - first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// The order of axes that undoes this one.
inline Shape inverse(const Shape& order) {
  Shape result(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) result[order[i]] = i;
  return result;
}

/// Where element `i` of `shape`, counted row-major, lies if a step along each axis moves by its stride.
inline Index strided_offset(Index i, const Shape& shape, const Shape& strides) {
  Index offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; i /= shape[axis]) offset += i % shape[axis] * strides[axis];
  return offset;
}

}  // namespace shohin
