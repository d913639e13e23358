// The operands of an int8 layer in ONNX's QDQ form, which other runtimes fuse into integer kernels of their own.
#pragma once

#include "shohin/core/tensor.h"
#include "shohin/nn/onnx/writer.h"

namespace shohin::onnx {

/// Quantises `x`, and dequantises it again.
std::string through_bytes(Writer&, const std::string& x, float step, Index zero);

/// Of an int8 convolution, plain or transposed.
std::string dequantized_weight(Writer&, const Node& layer);

}  // namespace shohin::onnx
