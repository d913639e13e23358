// Batch normalisation over every axis but the second.
#pragma once

#include "shohin/core/parameter.h"

namespace shohin {

struct BatchNormParameters {
  Tensor gamma, beta;
  Parameter mean, variance;
};

struct BatchNormOptions {
  float epsilon = 1e-5F;
  float momentum = 0.1F;  // The share that a batch's mean and unbiased variance get in the running ones.
};

/// In training it uses the batch's statistics and updates the running ones, unless the running mean is frozen.
Tensor batch_norm(const Tensor& x, const BatchNormParameters&, const BatchNormOptions& = {});

}  // namespace shohin
