// The machine that a model is meant for: one at hand, which is measured, or one known by its profile.
#pragma once

#include <map>

#include "shohin/core/device.h"
#include "shohin/core/graph.h"

namespace shohin {

struct LatencyProfile;

/// Every graph here is recorded on one image. Copies remember the same measurements.
class Board {
 public:
  /// One thread of this machine.
  Board() = default;
  explicit Board(DevicePtr device) : device_(std::move(device)) {}
  explicit Board(LatencyProfile);

  /// Null unless it is measured.
  DevicePtr device() const;
  const char* basis() const { return profile_ ? "estimated" : "measured"; }
  std::string description() const;
  /// The share by which another measurement may well exceed its latency.
  double margin() const { return profile_ ? 0.1 : 0.05; }

  /// In seconds. A network of the same shapes and zeros always gets the same answer.
  double latency(const Graph&) const;
  /// What the runtime takes for the packed weights and one context, with this machine's instruction set.
  static std::size_t memory(const Graph&);

 private:
  DevicePtr device_;
  std::shared_ptr<const LatencyProfile> profile_;
  std::shared_ptr<std::map<std::string, double>> measured_ = std::make_shared<std::map<std::string, double>>();
};

}  // namespace shohin
