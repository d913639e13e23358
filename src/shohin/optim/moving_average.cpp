#include "shohin/optim/moving_average.h"

#include <cmath>

#include "shohin/core/error.h"
#include "shohin/ops/effects.h"

namespace shohin {

MovingAverage::MovingAverage(const Parameters& parameters, float decay)
    : decay_(decay), keep_(input("average keeps", {})), take_(input("average takes", {})) {
  if (!(decay >= 0 && decay < 1))
    throw InputError("the decay of a moving average must lie in [0, 1), not at {}", decay);
  for (const Parameter& p : parameters) {
    if (p.kind() == Parameter::Kind::constant || p.frozen()) continue;
    const Parameter average(p.name() + ".average", p.shape(), p.read(), Parameter::Kind::state);
    pairs_.emplace_back(p, average);
    effects_.push_back(blend(average, keep_, p, take_));
  }
}

Tensors MovingAverage::with_step(Tensors outputs) const {
  outputs.insert(outputs.end(), effects_.begin(), effects_.end());
  return outputs;
}

void MovingAverage::prepare(Plan& plan) {
  const auto take = static_cast<float>((1.0 - decay_) / (1 - std::pow(decay_, ++steps_)));
  plan.set(keep_, 1 - take);
  plan.set(take_, take);
}

void MovingAverage::swap() {
  for (const auto& [parameter, average] : pairs_) {
    std::vector<float> values = parameter.read();
    parameter.write(average.read());
    average.write(std::move(values));
  }
}

}  // namespace shohin
