// Gradients, as more nodes of the same graph.
#pragma once

#include "shohin/core/autograd.h"
#include "shohin/ops/elementwise.h"

namespace shohin {

/// The gradient of a one-element `loss` with respect to each of `sources`; absent where the loss does not depend on it.
inline Tensors grad(const Tensor& loss, const Tensors& sources) { return differentiate(loss, sources, operator+); }

}  // namespace shohin
