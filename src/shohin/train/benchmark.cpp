#include "shohin/train/benchmark.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/random.h"
#include "shohin/model/merge_branches.h"
#include "shohin/nn/losses.h"
#include "shohin/ops/ops.h"
#include "shohin/optim/optimizer.h"
#include "shohin/train/batch_advice.h"
#include "shohin/train/stopwatch.h"

namespace shohin {
namespace {

constexpr int kWarmupSteps = 3;
constexpr Index kFewestSteps = 5;
constexpr float kRate = 1e-8F;  // Learning one batch by heart would silence ReLUs, whose zeros are quick.

/// The nearest-rank quantile.
double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1];
}

Tensor random_loss(const Tensor& output, Random& random) {
  if (output.rank() != 2 || output.size(1) == 1) return mean(abs(output));
  std::vector<float> labels(output.size(0));
  for (float& label : labels) label = static_cast<float>(random.integer(0, output.size(1) - 1));
  return cross_entropy(output, constant({output.size(0)}, labels));
}

std::vector<Plan::WaveTime> median_profile(Plan& plan, Index runs) {
  std::vector<Plan::WaveTime> waves = plan.profile();
  std::vector<std::vector<double>> seconds(waves.size());
  for (Index run = 0; run < runs; ++run) {
    for (std::size_t i = 0; const Plan::WaveTime& wave : plan.profile()) seconds[i++].push_back(wave.seconds);
  }
  for (std::size_t i = 0; i < waves.size(); ++i) waves[i].seconds = quantile(seconds[i], 0.5);
  return waves;
}

}  // namespace

BenchmarkResult benchmark(const Graph& network, const DevicePtr& device, const BenchmarkOptions& options) {
  Random random(0, "benchmark");
  const Stopwatch compiling;
  const Tensor images = input("images", options.input);
  const Tensors outputs = (options.train ? network : with_branches_merged(network))({images});
  std::optional<Optimizer> adam;
  if (options.train) {
    Tensor loss = random_loss(outputs[0], random);
    for (const Tensor& output : std::span(outputs).subspan(1)) loss = loss + random_loss(output, random);
    adam.emplace(loss, OptimizerOptions{.method = OptimizerOptions::Method::adam});
  }
  const auto compiled = [&](bool overlap) {
    try {
      return compile(device, adam ? adam->with_step({}) : outputs,
                     {.mode = adam ? Mode::training : Mode::inference, .zeros_are_final = !adam, .overlap = overlap});
    } catch (const ShortageError& error) {
      advise_on_batch(error, options.input[0]);
    }
  };
  std::optional<Plan> plan = compiled(true);
  BenchmarkResult result{.compile_seconds = compiling.seconds(), .kernels = plan->kernel_count()};

  const std::vector<float> batch = random.uniforms(images.elements(), -2, 2);
  plan->set(images, batch);
  const auto step = [&] {
    adam ? adam->step(*plan, kRate) : plan->run();
    device->wait();
  };
  for (int i = 0; i < kWarmupSteps; ++i) step();
  std::vector<double> seconds;
  const Stopwatch total;
  while (options.steps > 0 ? std::ssize(seconds) < options.steps
                           : std::ssize(seconds) < kFewestSteps || total.seconds() < options.seconds) {
    const Stopwatch watch;
    step();
    seconds.push_back(watch.seconds());
  }
  result.steps = std::ssize(seconds);
  result.median_seconds = quantile(seconds, 0.5);
  result.p99_seconds = quantile(seconds, 0.99);
  if (options.energy) result.energy = measure_energy(step, options.input[0], *options.energy);
  if (!options.profile) return result;
  plan.reset();  // Two arenas might not fit.
  plan = compiled(false);
  plan->set(images, batch);
  step();
  result.waves = median_profile(*plan, std::min<Index>(result.steps, 51));
  return result;
}

}  // namespace shohin
