// The ONNX operators that can be imported. docs/onnx.md lists them.
#pragma once

#include "shohin/nn/onnx/call.h"

namespace shohin::onnx {

inline constexpr Index kNewestOpset = 24;

struct Operator {
  std::string_view type;
  /// Records ops, and returns the node's outputs. Null if the operator is accepted on constants only.
  Tensors (*record)(Call&);
  /// Computes the output at once. It is preferred where every input is a constant.
  Constant (*fold)(Call&) = nullptr;
};

using Operators = std::vector<Operator>;

// Each family's file lists its own operators.
Operators arithmetic_operators();
Operators constant_operators();
Operators layer_operators();
Operators part_operators();
Operators quantization_operators();
Operators resize_operators();
Operators shape_operators();
Operators window_operators();

/// By type.
const std::map<std::string_view, Operator>& operators();

}  // namespace shohin::onnx
