// The energy that the machine uses, by its own sensors or by a wattage that the user gives.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "shohin/core/device.h"

namespace shohin {

struct EnergyOptions {
  std::optional<double> watts;       // Used only where no sensor can be read.
  std::filesystem::path root = "/";  // Where sensors are looked for.
  bool gpus = true;                  // Whether NVIDIA cards count. Leave them out of work on the CPU.
  std::string gpu;                   // If given, the PCI address of the only one that does.

  /// The same for the work of this device.
  EnergyOptions on(const Device& device) const { return {watts, root, !device.shares_memory(), device.bus_address()}; }
};

struct Energy {
  enum class Basis : std::uint8_t { unavailable, estimated, measured };

  Basis basis = Basis::unavailable;
  double joules = 0;  // No figure if it is unavailable.
  std::string
      source;  // The sensors and what they cover, or the given wattage, or why there is no figure and the remedy.
  double seconds = 0;

  const char* basis_name() const;
};

/// Sensors count all that the hardware does, for other programs too. A thread polls them, and sleeps in between.
class EnergyMeter {
 public:
  /// Throws an InputError on a wattage that is not positive.
  explicit EnergyMeter(const EnergyOptions& = {});
  EnergyMeter(EnergyMeter&&) noexcept;
  EnergyMeter& operator=(EnergyMeter&&) noexcept;
  ~EnergyMeter();

  bool has_sensors() const;
  /// Since construction. A sensor that has failed, or has counted nothing, is left out and named as such.
  Energy read() const;

 private:
  class Poller;
  std::unique_ptr<Poller> poller_;
};

}  // namespace shohin
