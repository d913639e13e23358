// The energy and the power of a step that can be repeated.
#pragma once

#include <functional>

#include "shohin/core/shape.h"
#include "shohin/train/energy.h"

namespace shohin {

struct EnergyRun {
  EnergyOptions meter;
  double window_seconds = 1;  // Some sensors count only ten times a second.
};

/// Over several windows of time.
struct Reading {
  double mean = 0;
  double deviation = 0;  // The sample's standard deviation.

  /// Of two or more.
  static Reading of(const std::vector<double>&);
};

/// A figure that cannot be had is empty. Those of the work include the idle power.
struct EnergyUse {
  static constexpr int kWindows = 5;

  Energy total;  // Of all windows. Its basis and source are those of the figures.
  std::optional<Reading> joules_per_image, watts;
  std::optional<double> idle_watts;  // Never an estimate.
};

/// Repeats a step for one window to warm up and for `kWindows` to measure, then rests for one and measures another.
EnergyUse measure_energy(const std::function<void()>& step, Index images_per_step, const EnergyRun& = {});

}  // namespace shohin
