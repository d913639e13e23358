#include "shohin/kernels/cpu/moves.h"

namespace shohin::kernels::cpu {

std::vector<Move> plan_moves(std::span<const std::int32_t> origins, Index cell, Index lanes, const Spacing& spacing) {
  std::vector<Index> offsets;  // Of the cells that one vector reads.
  for (Index lane = 0; lane < lanes; lane += cell) {
    offsets.push_back(lane % spacing.ways * spacing.pitch + lane / spacing.ways * spacing.step);
  }

  std::vector<Move> moves;
  for (std::size_t at = 0; at < origins.size();) {
    if (origins[at] == kNoOrigin) {
      ++at;
      continue;
    }
    // A move ends at the first cell that it cannot bring. It zeroes the rest, which the next one overwrites.
    Move& move = moves.emplace_back(Move{static_cast<std::int32_t>(at * cell), origins[at], 0});
    for (std::size_t i = 0; i < offsets.size() && at < origins.size(); ++i, ++at) {
      if (origins[at] == kNoOrigin) continue;
      if (origins[at] != move.from + offsets[i]) break;
      move.lanes |= ((1U << cell) - 1) << (i * cell);
    }
  }
  return moves;
}

}  // namespace shohin::kernels::cpu
