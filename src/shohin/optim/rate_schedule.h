// Learning rates as a function of progress, so that one schedule fits a number of steps or a span of time.
#pragma once

#include <cstdint>
#include <vector>

namespace shohin {

struct RateSchedule {
  enum class Decay : std::uint8_t { cosine, step };

  float peak = 1e-3F;
  double warmup = 0;  // The share of the run in which the rate climbs from zero.
  Decay decay = Decay::cosine;
  /// Step decay multiplies the rate by `factor` at each of these shares of the run. Cosine decay ends at zero.
  std::vector<double> milestones = {0.5, 0.75};
  double factor = 0.1;

  /// `progress` runs from 0 to 1.
  float at(double progress) const;
};

}  // namespace shohin
