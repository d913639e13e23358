// Softmax along an axis, safe for any finite input.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

Tensor softmax(const Tensor& x, Index axis = 1);
Tensor log_softmax(const Tensor& x, Index axis = 1);

}  // namespace shohin
