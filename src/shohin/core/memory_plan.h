// The fourth pass of `compile`: gives every value a place in one arena, reusing memory between waves.
//
// Producers write straight into their part of a concatenation, and a step overwrites an input that nothing
// else will read, so that gradients accumulate in place.
#pragma once

#include "shohin/core/schedule.h"

namespace shohin {

struct MemoryPlan {
  struct Place {
    ValueId parameter = kNoValue;  // The value lies in this parameter's storage, or else in the arena,
    std::size_t offset = 0;        // this many bytes in.
  };

  std::vector<Place> places;  // By value.
  std::size_t arena_bytes = 0;
};

MemoryPlan plan_memory(const Program&, const Schedule&);

}  // namespace shohin
