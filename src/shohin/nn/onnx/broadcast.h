// Broadcasting for constants.
#pragma once

#include "shohin/nn/onnx/call.h"

namespace shohin::onnx {

/// NumPy's rule. Throws if the shapes do not agree.
Shape joint_shape(const Shape&, const Shape&);

/// Reads `x` as if it were broadcast to `shape`, by row-major position. It keeps a reference to `x`.
std::function<double(Index)> spread(const Constant& x, const Shape& shape);

}  // namespace shohin::onnx
