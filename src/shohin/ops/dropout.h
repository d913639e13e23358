// Dropout, which does nothing outside training.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// Zeroes each element with probability `rate` and scales the others by 1 / (1 - rate). The choice follows
/// from the plan's seed, the number of its run and `stream`, so each layer needs a stream of its own.
Tensor dropout(const Tensor& x, float rate, std::int32_t stream);

}  // namespace shohin
