// The general matrix product, on BLAS. A network's layers use `linear`, which needs no BLAS to run.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

struct MatmulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
};

/// Of two tensors with two axes each.
Tensor matmul(const Tensor& a, const Tensor& b, MatmulOptions = {});

}  // namespace shohin
