// The primitives that an int8 convolution expands into.
#pragma once

#include "shohin/core/op.h"
#include "shohin/kernels/integers.h"

namespace shohin {

/// `inputs` are x, weight, bias and steps, as for `int8_convolution`. The device has an integer back end.
Tensor convolve_integers(const kernels::ConvolutionGeometry&, const Shape& result, const Tensors& inputs,
                         kernels::ByteGrid, const Device&);

/// The number of steps from the grid's zero to the point that is nearest to x, as a float. It has no useful gradient.
Tensor steps_on_grid(const Tensor& x, kernels::ByteGrid);

}  // namespace shohin
