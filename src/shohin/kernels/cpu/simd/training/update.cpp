#include "shohin/kernels/cpu/simd/training/loops.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void update(const Update& arguments, Index first, Index last) {
  const Update u = arguments;
  const float rate = *u.rate;
  const float gradient_scale = *u.gradient_scale;
  const float first_correction = u.second_moment ? *u.first_correction : 1;
  const float second_correction = u.second_moment ? *u.second_correction : 1;
  for_each_vector(last - first, [&](auto tag, Index i) SHOHIN_INLINE {
    const auto all = [&](float x) { return hn::Set(tag, x); };
    const auto read = [&](const float* p) { return hn::LoadU(tag, p + first + i); };
    const auto write = [&](auto v, float* p) { hn::StoreU(v, tag, p + first + i); };

    const auto weight = read(u.weights);
    const auto mask = u.mask ? read(u.mask) : all(1);
    const auto g = mask * (read(u.gradient) * all(gradient_scale) + weight * all(u.coupled_decay));
    const auto momentum = read(u.first_moment) * all(u.beta1) + g * all(u.second_moment ? 1 - u.beta1 : 1);
    write(momentum, u.first_moment);
    auto step = u.nesterov ? g + momentum * all(u.beta1) : momentum;
    if (u.second_moment) {
      const auto power = read(u.second_moment) * all(u.beta2) + g * g * all(1 - u.beta2);
      write(power, u.second_moment);
      step = step * all(first_correction) / (hn::Sqrt(power * all(second_correction)) + all(u.epsilon));
    }
    write(mask * (weight * all(1 - rate * u.decoupled_decay) - step * all(rate)), u.weights);
  });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
