#include "shohin/nn/onnx/broadcast.h"

#include "shohin/ops/axes.h"
#include "shohin/ops/reduce.h"

namespace shohin::onnx {

Shape joint_shape(const Shape& a, const Shape& b) {
  if (const auto shape = broadcast_shape(a, b)) return *shape;
  throw InputError("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
}

std::function<double(Index)> spread(const Constant& x, const Shape& shape) {
  Shape strides(shape.size() - x.shape.size());
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis)
    strides.push_back(x.shape[axis] == 1 ? 0 : elements(std::span(x.shape).subspan(axis + 1)));
  return [&x, shape, strides](Index i) { return x[strided_offset(i, shape, strides)]; };
}

}  // namespace shohin::onnx
