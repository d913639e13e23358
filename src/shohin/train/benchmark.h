// Times a network on a random batch, and measures its energy.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/core/plan.h"
#include "shohin/train/energy_use.h"

namespace shohin {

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
