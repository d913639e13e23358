// Times a network on a random batch, and measures its energy.
#pragma once

#include <functional>

#include "shohin/core/graph.h"
#include "shohin/core/plan.h"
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

struct BenchmarkOptions {
  Shape input;
  bool train = false;  // Forward, loss, backward and Adam, which changes the weights. Otherwise the network alone.
  Index steps = 0;     // If 0, at least five, and as many as fit
  double seconds = 2;  // in about this time.
  bool profile = false;
  std::optional<EnergyRun> energy;  // It follows the timing, so that no sensor is read during that.
};

struct BenchmarkResult {
  Index steps = 0;
  double median_seconds = 0;
  double p99_seconds = 0;
  double compile_seconds = 0;
  std::size_t kernels = 0;
  std::vector<Plan::WaveTime> waves;  // With `profile`: the median time of each step, run alone.
  std::optional<EnergyUse> energy;
};

BenchmarkResult benchmark(const Graph& network, const DevicePtr&, const BenchmarkOptions&);

}  // namespace shohin
