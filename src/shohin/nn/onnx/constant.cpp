#include "shohin/nn/onnx/constant.h"

namespace shohin::onnx {

Index checked_size(const Shape& shape) {
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  check_shape(filled, "a constant");
  return elements(shape);
}

}  // namespace shohin::onnx
