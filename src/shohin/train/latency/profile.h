// How long a board takes over each kind of step, from which any machine can estimate a network's latency there.
#pragma once

#include <filesystem>

#include "shohin/core/device.h"
#include "shohin/train/latency/work.h"

namespace shohin {

struct LatencyProfile {
  std::string device;
  Index lanes = 1;
  Index networks = 0;  // That it was learnt from.
  /// For each kind of step, the seconds that a unit of each of its `terms` takes.
  std::array<std::vector<double>, StepWork::kKinds> rates;

  /// In seconds. The network is recorded on one image.
  double estimate(const Graph& network) const { return estimate(work_of(network)); }
  double estimate(const std::vector<StepWork>&) const;
};

/// The amounts that a step's time is a weighted sum of. `all` are the network's steps, which share the caches.
std::vector<std::vector<double>> terms_of(const std::vector<StepWork>& all, Index lanes);

void save_profile(const LatencyProfile&, const std::filesystem::path&);
/// Throws an InputError that names the file.
LatencyProfile load_profile(const std::filesystem::path&);

}  // namespace shohin
