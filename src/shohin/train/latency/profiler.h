// Learns a board's profile by timing the steps of random networks on it.
#pragma once

#include "shohin/train/latency/profile.h"

namespace shohin {

struct TimedNetwork {
  std::vector<StepWork> steps;
  std::vector<double> seconds;  // Of each step. They add up to the network's latency.
};

/// Ends within `seconds`, unless that is too short to meet every kind of step.
std::vector<TimedNetwork> time_random_networks(const DevicePtr&, double seconds);

/// Least squares with no negative rate, so that an estimate beyond what was timed still grows with the work.
LatencyProfile fit_profile(const Device&, std::span<const TimedNetwork>);

/// The relative error that nine in ten networks stay within, when each is estimated by a fit to the other half.
double profile_error(const Device&, std::span<const TimedNetwork>);

}  // namespace shohin
