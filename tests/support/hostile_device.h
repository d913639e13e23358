// A CPU that does all that a kernel must not depend on, and does it every time instead of by chance.
#pragma once

#include "shohin/devices/cpu.h"

namespace shohin::test {

/// Plans for `options.threads`, but runs each phase's tasks backwards on one thread. Fresh memory holds NaN, and
/// temporary memory is exactly as large as was asked for, so that a sanitizer sees an overrun.
DevicePtr open_hostile_cpu(const CpuOptions& options);

}  // namespace shohin::test
