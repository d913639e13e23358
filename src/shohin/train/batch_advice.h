// What to tell a user whose batch does not fit in memory.
#pragma once

#include "shohin/core/host.h"
#include "shohin/core/shape.h"

namespace shohin {

/// Throws `error` again, with a batch that would fit in place of this one. A plan's memory is nearly in proportion to
/// it.
[[noreturn]] inline void advise_on_batch(const ShortageError& error, Index batch) {
  constexpr double kMargin = 0.55;  // For the images, the weights, and the plans that measure and validate.
  constexpr Index kLanes = 16;
  const double share = kMargin * static_cast<double>(error.available) / static_cast<double>(error.needed);
  const auto fitting = static_cast<Index>(share * static_cast<double>(batch));
  const std::string remedy = fitting < 1 || fitting >= batch
                                 ? "a smaller size or network"
                                 : fmt::format("--batch {}", fitting < kLanes ? fitting : fitting / kLanes * kLanes);
  throw ShortageError(error.needed, error.available, error.memory, remedy);
}

}  // namespace shohin
