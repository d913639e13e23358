#include "shohin/ops/registry.h"

#include <algorithm>

namespace shohin {

const OpTypes& saved_ops() {
  static const OpTypes all = [] {
    OpTypes types;
    for (const auto family : {batch_norm_ops, convolution_ops, dropout_ops, elementwise_ops, matmul_ops, pooling_ops,
                              rearrange_ops, reduce_ops, resize_ops, softmax_ops}) {
      std::ranges::copy(family(), std::back_inserter(types));
    }
    return types;
  }();
  return all;
}

const OpType& find_op(std::string_view name) {
  const auto found = std::ranges::find(saved_ops(), name, &OpType::name);
  if (found == saved_ops().end()) throw InputError("there is no op '{}'", name);
  return *found;
}

}  // namespace shohin
