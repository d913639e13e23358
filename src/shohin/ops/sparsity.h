// Which convolutions leave out their zeros.
#pragma once

#include "shohin/core/op.h"
#include "shohin/kernels/convolution.h"

namespace shohin {

/// Where the weight's values are not zero, if the plan may rely on that and the device gains by it. Otherwise null.
std::shared_ptr<const kernels::SparsePattern> sparse_pattern(const kernels::ConvolutionGeometry&, const Tensor& weight,
                                                             const Expansion&);

}  // namespace shohin
