// Networks such as ConvNeXt move the channels to the last axis and back in every block. Here each op in between
// works on the tensor before the move, so that the two moves meet and cancel.
#pragma once

#include <functional>

#include "shohin/core/tensor.h"

namespace shohin::onnx {

/// `transpose`, merged with the one that made `x`, if one did.
Tensor permute(const Tensor& x, const Shape& order);

using Elementwise = std::function<Tensor(const Tensors&)>;

/// `op(operands)`, recorded before the transpose that made the operands, if they all allow it.
Tensor before_transpose(const Tensors& operands, const Elementwise& op);

/// Records `op` on `x` with its last axis as the channels.
Tensor on_last_axis(const Tensor& x, const std::function<Tensor(const Tensor&)>& op);

/// A vector, shaped to broadcast along `axis` of a tensor of this rank.
Tensor along_axis(const Tensor& vector, Index axis, Index rank);

}  // namespace shohin::onnx
