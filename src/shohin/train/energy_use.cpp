#include "shohin/train/energy_use.h"

#include <cmath>
#include <thread>

#include "shohin/train/stopwatch.h"

namespace shohin {
namespace {

struct EnergyWindow {
  Energy energy;
  Index steps = 0;

  double watts() const { return energy.joules / energy.seconds; }
};

EnergyWindow window_of(const std::function<void()>& step, const EnergyRun& run) {
  const EnergyMeter meter(run.meter);
  Index steps = 0;
  for (const Stopwatch watch; steps == 0 || watch.seconds() < run.window_seconds; ++steps) step();
  return {meter.read(), steps};
}

}  // namespace

Reading Reading::of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double variance = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / (count - 1);
  return {mean, std::sqrt(variance)};
}

EnergyUse measure_energy(const std::function<void()>& step, Index images_per_step, const EnergyRun& run) {
  const Energy warm_up = window_of(step, run).energy;
  EnergyUse use{{.basis = warm_up.basis, .source = warm_up.source}};
  if (warm_up.basis == Energy::Basis::unavailable) return use;

  std::vector<double> joules_per_image;
  std::vector<double> watts;
  while (watts.size() < EnergyUse::kWindows) {
    const EnergyWindow window = window_of(step, run);
    if (window.energy.source != warm_up.source)
      return {{.source = "the sensors changed during the run; a longer window may help: " + window.energy.source}};
    use.total.joules += window.energy.joules;
    use.total.seconds += window.energy.seconds;
    joules_per_image.push_back(window.energy.joules / static_cast<double>(window.steps * images_per_step));
    watts.push_back(window.watts());
  }
  use.joules_per_image = Reading::of(joules_per_image);
  use.watts = Reading::of(watts);
  if (warm_up.basis == Energy::Basis::estimated) return use;

  const auto rest = [&] { std::this_thread::sleep_for(std::chrono::duration<double>(run.window_seconds)); };
  rest();  // Until threads have stopped spinning and clocks have dropped.
  if (const EnergyWindow idle = window_of(rest, run); idle.energy.source == warm_up.source)
    use.idle_watts = idle.watts();
  return use;
}

}  // namespace shohin
