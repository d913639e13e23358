// A kernel on the CPU: phases of independent tasks, which any thread may run in any order.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "shohin/kernels/backend.h"
#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

/// What tiling decisions depend on.
struct Machine {
  const Microkernels& simd;
  int threads;
};

/// Temporary memory, aligned to a cache line and with arbitrary contents.
struct Memory {
  float* shared;   // Kept across the job's phases.
  float* scratch;  // The running task's own.
};

/// A task's result never depends on which thread runs it, so equal thread counts give equal bits.
class Job : public Kernel {
 public:
  struct Needs {
    std::vector<Index> tasks;  // In each phase. A phase starts when the one before has finished.
    Index shared = 0;
    Index scratch = 0;
  };

  virtual Needs needs() const = 0;
  virtual void run(int phase, Index task, Memory) const = 0;
};

struct Range {
  Index first = 0;
  Index last = 0;

  Index size() const { return last - first; }
  bool operator==(const Range&) const = default;
};

/// Calls `visit` on consecutive pieces of `range`, of `size` each but for the last.
template <class Visit>
void for_each_block(Range range, Index size, Visit visit) {
  for (Index first = range.first; first < range.last; first += size)
    visit(Range{first, std::min(first + size, range.last)});
}

/// The `part`th of `parts` nearly equal pieces of [0, size), cut at multiples of `grain`.
inline Range piece(Index size, Index parts, Index part, Index grain = 1) {
  const Index grains = ceil_div(size, grain);
  return {std::min(size, grains * part / parts * grain), std::min(size, grains * (part + 1) / parts * grain)};
}

/// How many tasks to make of roughly this much work: several per thread, so that a slow thread takes fewer,
/// but not many short ones, because a task starts with nothing prefetched.
inline Index task_count(const Machine& machine, double cycles) {
  constexpr double kShortestShare = 1000;  // Of one thread.
  constexpr double kShortestTask = 30000;  // Of several.
  constexpr double kLongTask = 1e6;
  const auto most = static_cast<Index>(cycles / kShortestTask);
  if (machine.threads == 1 || most < machine.threads)
    return std::clamp<Index>(static_cast<Index>(cycles / kShortestShare), 1, machine.threads);
  const Index per_thread = std::clamp<Index>(static_cast<Index>(cycles / kLongTask) / machine.threads, 2, 8);
  return std::min(most / machine.threads, per_thread) * machine.threads;
}

/// Cuts work on `channels` runs of `units` into about `tasks` tasks. The runs are cut first, into a slot for each
/// thread, and a slot's tasks are neighbours. So from kernel to kernel a thread keeps to the same part of the
/// batch, and finds it in its own cache.
struct Division {
  Index slots = 1;
  Index parts = 1;  // Of the channels.

  Division(const Machine& machine, Index tasks, Index channels, Index units)
      : slots(std::min(units, std::max(std::min<Index>(tasks, machine.threads), ceil_div(tasks, channels)))),
        parts(std::min(channels, ceil_div(tasks, slots))) {}

  Index tasks() const { return slots * parts; }
  Index slot_of(Index task) const { return task / parts; }
  Index part_of(Index task) const { return task % parts; }
};

/// Into how many slots a channel of so many floats is worth cutting. Convolutions share out shorter ones whole.
inline Index most_slots(const Machine& machine, Index floats) {
  return std::max<Index>(1, floats / (Index{2} * machine.simd.tile_vectors * machine.simd.lanes));
}

/// A job of one phase that calls `body` on pieces of [0, size).
class LoopJob final : public Job {
 public:
  LoopJob(const Machine& machine, Index size, double cycles, std::function<void(Range)> body, Index grain = 1)
      : size_(size),
        grain_(grain),
        tasks_(std::min(task_count(machine, cycles), ceil_div(size, grain))),
        body_(std::move(body)) {}

  Needs needs() const override { return {.tasks = {tasks_}}; }
  void run(int /*phase*/, Index task, Memory /*memory*/) const override { body_(piece(size_, tasks_, task, grain_)); }

 private:
  Index size_, grain_, tasks_;
  std::function<void(Range)> body_;
};

}  // namespace shohin::kernels::cpu
