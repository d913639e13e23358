// What the passes of `compile` decide, before any memory is taken.
#pragma once

#include "shohin/core/device.h"
#include "shohin/core/lower.h"
#include "shohin/core/memory_plan.h"

namespace shohin {

struct Compilation {
  Tensors requested;
  Lowered lowered;
  Program program;
  Schedule schedule;
  MemoryPlan memory;

  Compilation(const Device&, const Tensors& outputs, const CompileOptions&, Binding);

  /// The kernels of one wave. `addresses` has one for each value.
  Wave emit(const Device&, const std::vector<std::byte*>& addresses, std::size_t wave) const;
};

}  // namespace shohin
