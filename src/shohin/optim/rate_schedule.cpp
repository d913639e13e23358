#include "shohin/optim/rate_schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shohin {

float RateSchedule::at(double progress) const {
  progress = std::clamp(progress, 0.0, 1.0);
  if (progress < warmup) return static_cast<float>(peak * progress / warmup);
  if (decay == Decay::step) {
    return static_cast<float>(
        peak * std::pow(factor, std::ranges::count_if(milestones, [&](double m) { return progress >= m; })));
  }
  const double decayed = warmup < 1 ? (progress - warmup) / (1 - warmup) : 0;
  return static_cast<float>(peak * (1 + std::cos(std::numbers::pi * decayed)) / 2);
}

}  // namespace shohin
