#include "shohin/core/compilation.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/core/fuse.h"
#include "shohin/core/launch.h"

namespace shohin {
namespace {

/// Gives each step of the first `count` waves a wave of its own.
void serialise(Schedule& schedule, std::size_t count) {
  std::vector<std::vector<int>> waves;
  std::size_t setup_waves = 0;
  for (std::size_t i = 0; const std::vector<int>& wave : schedule.waves) {
    if (i >= count) waves.push_back(wave);
    for (std::size_t step = 0; i < count && step < wave.size(); ++step) waves.push_back({wave[step]});
    if (++i == schedule.setup_waves) setup_waves = waves.size();
  }
  schedule.waves = std::move(waves);
  schedule.setup_waves = setup_waves;
}

}  // namespace

Compilation::Compilation(const Device& device, const Tensors& outputs, const CompileOptions& options, Binding binding)
    : requested(outputs) {
  if (std::ranges::count(outputs, Tensor()) > 0) throw InputError("compile: one of the outputs is absent");
  lowered = lower(outputs, options, device);
  program = fuse(lowered, options.fuse);
  schedule = shohin::schedule(program);
  // In a serial setup, one layer's raw weights can take the memory of the last one's.
  serialise(schedule, !options.overlap ? schedule.waves.size() : binding == Binding::baked ? schedule.setup_waves : 0);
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
