// One optimiser step on one parameter.
#pragma once

#include "shohin/kernels/function.h"

namespace shohin::kernels {

struct Update {
  Index size = 0;
  float* weights = nullptr;
  const float* gradient = nullptr;
  const float* mask = nullptr;  // Optional. A weight stays at zero where its mask is zero.
  float* first_moment = nullptr;
  float* second_moment = nullptr;  // Null for SGD.

  // Scalars on the device, because they change between steps.
  const float* rate = nullptr;
  const float* gradient_scale = nullptr;
  const float* first_correction = nullptr;   // Adam's 1 / (1 - beta1^step).
  const float* second_correction = nullptr;  // Adam's 1 / (1 - beta2^step).

  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
  float coupled_decay = 0;    // Added to the gradient.
  float decoupled_decay = 0;  // Taken from the weight.
  bool nesterov = false;
};

}  // namespace shohin::kernels
