// Finds what a Linux machine can tell of its own power: RAPL, NVML, a Jetson's INA3221 and a Raspberry Pi 5's PMIC.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "shohin/train/energy.h"

namespace shohin {

struct EnergySensor {
  enum class Unit : std::uint8_t { joules, watts };

  std::string name;    // With what it covers.
  std::string remedy;  // For when it cannot be read.
  std::function<std::optional<double>()> read;
  Unit unit = Unit::joules;                // A running total, or the power of the moment.
  std::chrono::milliseconds period{5000};  // The longest wait between readings.
  double wraps_at = 0;                     // The total at which it starts again from zero, if that is known.
};

struct EnergySensors {
  std::vector<EnergySensor> sensors;  // None covers a part of another, so they may be added.
  std::vector<std::string> obstacles;
};

EnergySensors find_energy_sensors(const EnergyOptions&);

}  // namespace shohin
