// Ops that change parameters. Each returns a token without a value; a plan that has the token among its outputs
// makes the change at the end of every run. Effects happen in the order in which they were recorded.
#pragma once

#include "shohin/core/parameter.h"

namespace shohin {

/// target = keep * target + take * source, with scalars `keep` and `take`.
Tensor blend(const Parameter& target, const Tensor& keep, const Tensor& source, const Tensor& take);

struct UpdateRule {
  float beta1 = 0;  // SGD's momentum.
  float beta2 = 0;
  float epsilon = 0;
  float coupled_decay = 0;
  float decoupled_decay = 0;
  bool nesterov = false;
};

struct UpdateInputs {
  Tensor gradient;
  Parameters moments;                          // One for SGD, two for Adam.
  Tensor rate, gradient_scale;                 // Scalars.
  Tensor first_correction, second_correction;  // Scalars, for Adam: 1 / (1 - beta^step).
};

/// One step of an optimiser, which respects the parameter's mask.
Tensor update(const Parameter& weights, const UpdateInputs&, const UpdateRule&);

}  // namespace shohin
