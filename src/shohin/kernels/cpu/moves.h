// Plans a rearrangement of memory as a list of whole-vector moves, so that rows of any length cost no tail loop.
#pragma once

#include <span>
#include <vector>

#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

inline constexpr std::int32_t kNoOrigin = -1;

/// Moves that bring the cell at float `origins[i]` to cell `i`. A cell without an
/// origin is either left alone or zeroed, and so is less than a vector behind the last one.
std::vector<Move> plan_moves(std::span<const std::int32_t> origins, Index lanes, const Spacing&);

}  // namespace shohin::kernels::cpu
