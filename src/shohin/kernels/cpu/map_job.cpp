#include "shohin/kernels/cpu/map_job.h"

#include <cstring>

namespace shohin::kernels::cpu {
namespace {

constexpr Index kGrain = 256;  // Elements: whole blocks of the chain interpreter on any instruction set.

std::vector<Stage> joined(const Map& map) {
  std::vector<Stage> stages = map.source;
  stages.insert(stages.end(), map.sink.stages.begin(), map.sink.stages.end());
  return stages;
}

}  // namespace

MapJob::MapJob(const Machine& machine, const Map& map)
    : channels_(map.channels),
      copy_(map.sink.data),
      chain_(machine.simd, joined(map), map.channels, map.run, map.sink.data),
      split_(machine, task_count(machine, 0.5 * static_cast<double>(map.channels * map.run)), map.channels,
             ceil_div(map.run, kGrain)) {}

Job::Needs MapJob::needs() const {
  return {.tasks = {split_.tasks(), chain_.reduces() ? 1 : 0}, .shared = chain_.floats_for(split_.slots)};
}

void MapJob::run(int phase, Index task, Memory memory) const {
  if (phase == 1) return chain_.merge(memory.shared, split_.slots);
  const Index slot = split_.slot_of(task);
  const Range channels = piece(channels_, split_.parts, split_.part_of(task));
  const Range elements = piece(chain_.run(), split_.slots, slot, kGrain);
  if (const float* from = chain_.plain_source(); from && copy_) {
    for (Index at = channels.first * chain_.run(); at < channels.last * chain_.run(); at += chain_.run())
      std::memmove(copy_ + at + elements.first, from + at + elements.first, elements.size() * sizeof(float));
    return;
  }
  chain_.drain({channels, elements.first, elements.size()}, nullptr, {},
               chain_.open_slot(memory.shared, slot, channels));
}

}  // namespace shohin::kernels::cpu
