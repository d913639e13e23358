// Runs a whole plan in one OpenMP region, without barriers.
//
// A phase starts when the threads' counters say that all tasks before it have finished. Each thread then runs its own
// share of the phase, whose data it probably wrote itself, and after that helps with the others'. So a slow or
// preempted thread holds up the team for one task at most.
#pragma once

#include "shohin/core/device.h"

namespace shohin {

/// The kernels must be the CPU's Jobs.
std::unique_ptr<Executable> make_thread_team(const Device&, int threads, std::vector<Wave>);

}  // namespace shohin
