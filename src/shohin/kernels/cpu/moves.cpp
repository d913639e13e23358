#include "shohin/kernels/cpu/moves.h"

namespace shohin::kernels::cpu {

std::vector<Move> plan_moves(std::span<const std::int32_t> origins, Index lanes, const Spacing& spacing) {
  const Index cell = spacing.cell;
  std::vector<Index> offsets;  // Of the cells that one vector reads.
  for (Index i = 0; i < lanes / cell; ++i) {
    offsets.push_back(i % spacing.ways * spacing.pitch + i / spacing.ways * spacing.step * cell);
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
