// The per-channel arithmetic of batch norm. All work on whole tensors happens in chains.
#pragma once

#include <cmath>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// The standardised input is x * inverse_std + centre, and the layer's output x * scale + shift.
struct NormCoefficients {
  Index channels;
  float epsilon;
  const float *mean, *variance, *gamma, *beta;
  float *inverse_std, *centre, *scale, *shift;
};

SHOHIN_ON_ANY_DEVICE void compute(const NormCoefficients& n, Index c) {
  const float mean = n.mean[c];
  const float inverse_std = 1 / std::sqrt(n.variance[c] + n.epsilon);
  const float scale = n.gamma[c] * inverse_std;
  n.shift[c] = n.beta[c] - mean * scale;
  n.scale[c] = scale;
  n.centre[c] = -mean * inverse_std;
  n.inverse_std[c] = inverse_std;
}

/// With batch statistics, the input gradient is g * scale + x * slope + intercept.
struct NormGradient {
  Index channels;
  Index count;  // Elements per channel.
  const float *inverse_std, *centre, *scale;
  const float *sum, *standardised_sum;  // Of g, and of g times the standardised input.
  float *slope, *intercept;
};

SHOHIN_ON_ANY_DEVICE void compute(const NormGradient& n, Index c) {
  const float share = -n.scale[c] / static_cast<float>(n.count);
  const float slope = share * n.standardised_sum[c] * n.inverse_std[c];
  n.intercept[c] = share * (n.sum[c] + n.standardised_sum[c] * n.centre[c]);
  n.slope[c] = slope;
}

}  // namespace shohin::kernels
