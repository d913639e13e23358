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

/// Steps the weights that `at` stands for: one, or a vector of them. It has `read(array)`, `write(value, array)`,
/// `all(number)` and `sqrt(value)`.
template <class Position>
SHOHIN_ON_ANY_DEVICE void take_step(const Update& u, const Position& at) {
  const float rate = *u.rate;
  const auto weight = at.read(u.weights);
  const auto mask = u.mask ? at.read(u.mask) : at.all(1);
  const auto g = mask * (at.read(u.gradient) * at.all(*u.gradient_scale) + weight * at.all(u.coupled_decay));
  const auto momentum = at.read(u.first_moment) * at.all(u.beta1) + g * at.all(u.second_moment ? 1 - u.beta1 : 1);
  auto step = u.nesterov ? g + momentum * at.all(u.beta1) : momentum;
  if (u.second_moment) {
    const auto power = at.read(u.second_moment) * at.all(u.beta2) + g * g * at.all(1 - u.beta2);
    step = step * at.all(*u.first_correction) / (at.sqrt(power * at.all(*u.second_correction)) + at.all(u.epsilon));
    at.write(power, u.second_moment);
  }
  at.write(momentum, u.first_moment);
  at.write(mask * (weight * at.all(1 - rate * u.decoupled_decay) - step * at.all(rate)), u.weights);
}

}  // namespace shohin::kernels
