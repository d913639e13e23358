#include "shohin/nn/onnx/operators.h"

namespace shohin::onnx {

const std::map<std::string_view, Operator>& operators() {
  static const auto all = [] {
    std::map<std::string_view, Operator> table;
    for (const auto family : {arithmetic_operators, constant_operators, layer_operators, part_operators,
                              quantization_operators, resize_operators, shape_operators, window_operators}) {
      for (const Operator& entry : family()) table.emplace(entry.type, entry);
    }
    return table;
  }();
  return all;
}

}  // namespace shohin::onnx
