#include <limits>

#include "shohin/devices/team_choice.h"
#include "shohin/nn/losses.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/ops.h"
#include "shohin/optim/optimizer.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

/// The weights after a few steps, each on the next of `devices`.
Floats trained_on(const std::vector<DevicePtr>& devices) {
  const Graph network = find_in_zoo("snas:4@1-0-0")->build(3, 16, 16, 3);
  Random random(0, "batch");
  const Tensor images = constant({32, 3, 16, 16}, random.uniforms(Index{32} * 3 * 16 * 16, -1, 1));
  Optimizer optimizer(cross_entropy(network({images})[0], constant({32}, Floats(32, 1))),
                      {.method = OptimizerOptions::Method::sgd});
  std::vector<Plan> plans;
  plans.reserve(devices.size());
  for (const DevicePtr& device : devices)
    plans.push_back(compile(device, optimizer.with_step({}), {.mode = Mode::training}));
  for (std::size_t step = 0; step < 6; ++step) optimizer.step(plans[step % plans.size()], 0.01F);
  Floats weights;
  for (const Parameter& p : network.parameters()) std::ranges::copy(p.read(), std::back_inserter(weights));
  return weights;
}

TEST_CASE("equal thread counts give equal bits, however the tasks fall") {
  for (const int threads : {2, 7}) {
    const Floats first = trained_on({open_cpu({threads})});
    for (int i = 0; i < 3; ++i) CHECK(trained_on({open_cpu({threads})}) == first);
  }
}

TEST_CASE("weights and an optimiser's state follow the plans from device to device") {
  const auto& all = all_devices();
  CHECK(error_of(trained_on({all.front(), all.back()}), trained_on({all.front()})) < 1e-3);
}

/// The mean time of a run, where one on the team and one alone take the given times.
double mean_seconds(TeamChoice& choice, double team, double alone, int runs = 20'000) {
  double total = 0;
  for (int i = 0; i < runs; ++i) {
    const double seconds = choice.alone() ? alone : team;
    total += seconds;
    choice.record(seconds, seconds);
  }
  return total / runs;
}

TEST_CASE("a short plan takes the quicker of its team and one thread, also when that changes") {
  TeamChoice choice(2);
  CHECK(mean_seconds(choice, 1e-3, 1.9e-3) < 1.005e-3);
  CHECK(mean_seconds(choice, 12e-3, 1.9e-3) < 1.05 * 1.9e-3);
  CHECK(mean_seconds(choice, 1e-3, 1.9e-3) < 1.3e-3);
  CHECK(!choice.alone());
}

TEST_CASE("slow first runs do not settle the choice") {
  TeamChoice alone_is_better(2);
  mean_seconds(alone_is_better, 5e-3, 5e-3, 5);
  CHECK(mean_seconds(alone_is_better, 1.2e-3, 0.6e-3, 500) < 0.7e-3);
  TeamChoice team_is_better(2);
  for (int i = 0; i < 2; ++i) team_is_better.record(4e-3, 0.3e-3);
  CHECK(mean_seconds(team_is_better, 0.3e-3, 0.6e-3, 500) < 0.4e-3);
}

TEST_CASE("a team that keeps the caller waiting is dropped after two runs") {
  TeamChoice choice(2);
  choice.record(16e-3, 50e-6);
  CHECK(!choice.alone());
  choice.record(16e-3, 50e-6);
  CHECK(choice.alone());
}

TEST_CASE("a long plan is never tried on one thread") {
  TeamChoice choice(16);
  CHECK(mean_seconds(choice, 0.125, 2) == 0.125);
}

TEST_CASE("denormals are flushed inside a plan, and not for the caller") {
  volatile float smallest = std::numeric_limits<float>::min();
  CHECK(eval(scalar(smallest) * 0.5F) == Floats{0});
  CHECK(smallest * 0.5F > 0);
}

TEST_CASE("a device for inference runs a network and refuses to train it") {
  const Tensor x = Parameter("x", {1, 1, 2, 2}, {1, 4, 3, 2});
  CHECK(eval(max_pool(x), Mode::inference, open_inference_cpu()) == Floats{4});
  check_refused([&] { compile(open_inference_cpu(), grad(sum(max_pool(x)), {x})); }, "opened for inference");
}

TEST_CASE("an unknown instruction set and a wrong thread count are refused") {
  check_refused([] { open_cpu({.isa = "mmx"}); }, cpu_isas().back());
  check_refused([] { open_cpu({.threads = -1}); }, "threads");
}

}  // namespace
}  // namespace shohin::test
