// Runs a whole plan in one OpenMP region, without barriers.
//
// All tasks stand in one list. A thread takes the next, waits until as many tasks have finished as stand before
// that task's phase, and runs it. A thread that the system has put aside holds up the others only if it has a task.
#pragma once

#include "shohin/core/device.h"

namespace shohin {

/// The kernels must be the CPU's Jobs.
std::unique_ptr<Executable> make_thread_team(const Device&, int threads, std::vector<Wave>);

}  // namespace shohin
