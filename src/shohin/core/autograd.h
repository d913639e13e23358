// Reverse-mode differentiation as a graph transform: it appends nodes, and computes nothing.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// The gradient of a one-element `loss` with respect to each of `sources`; absent where it has none.
/// `add` records the sum of two gradients. `grad` in ops/gradient.h supplies it.
Tensors differentiate(const Tensor& loss, const Tensors& sources, Tensor (*add)(const Tensor&, const Tensor&));

}  // namespace shohin
