// The per-channel arithmetic of batch norm. All work on whole tensors happens in chains.
#pragma once

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// The standardised input is x * inverse_std + centre, and the layer's output x * scale + shift.
struct NormCoefficients {
  Index channels;
  float epsilon;
  const float *mean, *variance, *gamma, *beta;
  float *inverse_std, *centre, *scale, *shift;
};

/// With batch statistics, the input gradient is g * scale + x * slope + intercept.
struct NormGradient {
  Index channels;
  Index count;  // Elements per channel.
  const float *inverse_std, *centre, *scale;
  const float *sum, *standardised_sum;  // Of g, and of g times the standardised input.
  float *slope, *intercept;
};

}  // namespace shohin::kernels
