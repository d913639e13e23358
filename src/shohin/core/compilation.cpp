#include "shohin/core/compilation.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/core/fuse.h"
#include "shohin/core/launch.h"

namespace shohin {
namespace {

/// Gives each step of the setup a wave of its own. One layer's raw weights can then take the memory of the last one's.
void serialise_setup(Schedule& schedule) {
  std::vector<std::vector<int>> waves;
  const auto every_run = schedule.waves.begin() + static_cast<Index>(schedule.setup_waves);
  for (const std::vector<int>& wave : std::span(schedule.waves.begin(), every_run)) {
    for (const int step : wave) waves.push_back({step});
  }
  schedule.setup_waves = waves.size();
  waves.insert(waves.end(), every_run, schedule.waves.end());
  schedule.waves = std::move(waves);
}

}  // namespace

Compilation::Compilation(const Device& device, const Tensors& outputs, const CompileOptions& options, Binding binding)
    : requested(outputs) {
  if (std::ranges::count(outputs, Tensor()) > 0) throw InputError("compile: one of the outputs is absent");
  lowered = lower(outputs, options, device);
  program = fuse(lowered, options.fuse);
  schedule = shohin::schedule(program);
  if (binding == Binding::baked) serialise_setup(schedule);
  memory = plan_memory(program, schedule, binding, device.arena_slack());
}

Wave Compilation::emit(const Device& device, const std::vector<std::byte*>& addresses, std::size_t wave) const {
  Wave kernels;
  for (const int step : schedule.waves[wave]) {
    Launch launch(device, program, addresses, program.steps[step], kernels);
    launch.node().op->emit(launch);
  }
  return kernels;
}

}  // namespace shohin
