// Finds a saved op by its name.
#pragma once

#include "shohin/ops/saved_op.h"

namespace shohin {

// Each family's file lists its own ops.
OpTypes batch_norm_ops();
OpTypes convolution_ops();
OpTypes dropout_ops();
OpTypes elementwise_ops();
OpTypes matmul_ops();
OpTypes pooling_ops();
OpTypes rearrange_ops();
OpTypes reduce_ops();
OpTypes resize_ops();
OpTypes softmax_ops();

const OpTypes& saved_ops();

/// Throws an InputError if there is no such op.
const OpType& find_op(std::string_view name);

}  // namespace shohin
