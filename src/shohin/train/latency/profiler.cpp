#include "shohin/train/latency/profiler.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

#include "shohin/model/summary.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/latency/sample_networks.h"
#include "shohin/train/stopwatch.h"

namespace shohin {
namespace {

double total(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

TimedNetwork time_network(const Graph& network, const DevicePtr& device) {
  const BenchmarkResult timing =
      benchmark(network, device, {.input = network.inputs[0].shape(), .seconds = 0.03, .profile = true});
  TimedNetwork timed{work_of(network)};
  for (const Plan::WaveTime& step : timing.waves) timed.seconds.push_back(step.seconds);
  if (timed.seconds.size() != timed.steps.size())
    throw std::logic_error("the device runs other steps than a profile counts");
  // Steps that are timed alone do not overlap, and pay for the clock.
  const double share = timing.median_seconds / total(timed.seconds);
  for (double& seconds : timed.seconds) seconds *= share;
  return timed;
}

/// The normal equations of a weighted least-squares problem.
class NormalEquations {
 public:
  void add(const std::vector<double>& terms, double target, double weight) {
    const std::size_t n = terms.size();
    products_.resize(n * n);
    targets_.resize(n);
    for (std::size_t i = 0; i < n; ++i) {
      if (terms[i] == 0) continue;
      targets_[i] += weight * terms[i] * target;
      for (std::size_t j = 0; j < n; ++j) products_[i * n + j] += weight * terms[i] * terms[j];
    }
  }

  /// By coordinate descent. A little ridge spreads a rate over the terms that the samples cannot tell apart.
  std::vector<double> solve_without_negatives() const {
    constexpr int kSweeps = 500;
    constexpr double kRidge = 1e-3;
    const std::size_t n = targets_.size();
    std::vector<double> x(n);
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (std::size_t i = 0; i < n; ++i) {
        const double own = products_[i * n + i];
        const double others = std::inner_product(x.begin(), x.end(), &products_[i * n], 0.0) - own * x[i];
        if (own > 0) x[i] = std::max(0.0, (targets_[i] - others) / (own * (1 + kRidge)));
      }
    }
    return x;
  }

 private:
  std::vector<double> products_, targets_;
};

}  // namespace

std::vector<TimedNetwork> time_random_networks(const DevicePtr& device, double seconds) {
  constexpr double kRunsOfEach = 20;                    // At the fewest, with the warm-up and the compiling.
  const double longest = std::max(seconds / 100, 0.2);  // For one network.
  const Stopwatch clock;
  Random random(0, "profile");
  std::vector<TimedNetwork> timed;
  std::bitset<StepWork::kKinds> met;
  double macs = 1e6;  // So far, with a guess that suits a slow board.
  double busy = 1e-3;
  while (clock.seconds() + 4 * longest < seconds || !met.all()) {
    const Graph network = random_network(random);
    const auto own_macs = static_cast<double>(summarise(network.outputs).total.macs);
    if (kRunsOfEach * own_macs * busy / macs > longest) continue;
    busy += total(timed.emplace_back(time_network(network, device)).seconds);
    macs += own_macs;
    for (const StepWork& step : timed.back().steps) met.set(static_cast<std::size_t>(step.kind));
  }
  return timed;
}

LatencyProfile fit_profile(const Device& device, std::span<const TimedNetwork> networks) {
  LatencyProfile profile{device.description(), device.lanes(), std::ssize(networks)};
  std::array<NormalEquations, StepWork::kKinds> equations;
  for (const auto& [steps, seconds] : networks) {
    const double whole = total(seconds);
    // An error counts by its share of the step, times the step's share of the network.
    for (std::size_t i = 0; const std::vector<double>& terms : terms_of(steps, profile.lanes)) {
      equations.at(static_cast<std::size_t>(steps[i].kind))
          .add(terms, seconds[i], 1 / (whole * std::max(seconds[i], 1e-4 * whole)));
      ++i;
    }
  }
  for (std::size_t kind = 0; kind < equations.size(); ++kind) {
    profile.rates[kind] = equations[kind].solve_without_negatives();
    profile.rates[kind].resize(terms_of({StepWork()}, 1)[0].size());
  }
  // Those weights favour estimates that are too low, and a busy spell only ever slows a network down. So the middle one
  // is made right.
  std::vector<double> ratios;
  for (const auto& [steps, seconds] : networks) ratios.push_back(total(seconds) / profile.estimate(steps));
  std::ranges::sort(ratios);
  for (std::vector<double>& rates : profile.rates) {
    for (double& rate : rates) rate *= ratios[ratios.size() / 2];
  }
  return profile;
}

double profile_error(const Device& device, std::span<const TimedNetwork> networks) {
  const std::array halves{networks.first(networks.size() / 2), networks.subspan(networks.size() / 2)};
  std::vector<double> errors;
  for (const int half : {0, 1}) {
    const LatencyProfile profile = fit_profile(device, halves[1 - half]);
    for (const auto& [steps, seconds] : halves[half])
      errors.push_back(std::abs(profile.estimate(steps) / total(seconds) - 1));
  }
  std::ranges::sort(errors);
  return errors[errors.size() * 9 / 10];
}

}  // namespace shohin
