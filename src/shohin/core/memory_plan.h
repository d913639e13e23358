// The fourth pass of `compile`: gives every value a place in one arena, reusing memory between waves.
//
// Producers write straight into their part of a concatenation, and a step overwrites an input that nothing
// else will read, so that gradients accumulate in place.
#pragma once

#include <array>

#include "shohin/core/schedule.h"

namespace shohin {

/// Where a plan's parameters lie.
enum class Binding : std::uint8_t {
  live,   // In their own storage, where they may change between runs.
  baked,  // In memory of the setup, which runs once. Only what the later waves read is kept.
};

struct MemoryPlan {
  enum Region : std::uint8_t {
    kArena,
    // Only a baked plan has these two.
    kSteady,  // Written by the setup and then only read, so that plans can share it.
    kSetup,   // Not needed after the setup.
    kRegions,
  };

  struct Place {
    ValueId parameter = kNoValue;  // The value lies in this live parameter's storage,
    Region region = kArena;        // or else here,
    std::size_t offset = 0;        // this many bytes in.
    std::size_t first_wave = 0;    // Before it, the memory may be another value's.
  };

  std::vector<Place> places;  // By value.
  std::array<std::size_t, kRegions> bytes{};
};

/// `slack` is the device's `arena_slack`.
MemoryPlan plan_memory(const Program&, const Schedule&, Binding, double slack);

}  // namespace shohin
