#include "shohin/kernels/cpu/shuffles.h"

#include <limits>

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

std::vector<Shuffle> plan_shuffles(const SparseMatrix& matrix, Index inner, Index lanes) {
  constexpr Index kNone = std::numeric_limits<Index>::max();
  constexpr Index kMostShuffles = 256;  // They should stay in the first-level cache.
  const Index most = std::min(kMostShuffles, std::ssize(matrix.entries) * (inner / 4 + inner % 4) * 2 / 3);
  std::vector<Shuffle> shuffles;
  for (Index first = 0; first < matrix.rows() * inner && inner < lanes; first += lanes) {
    std::vector<Range> left;  // The entries of each lane.
    for (Index i = first; i < std::min(first + lanes, matrix.rows() * inner); ++i) {
      left.push_back({i < inner ? 0 : matrix.row_ends[i / inner - 1], matrix.row_ends[i / inner]});
    }
    const auto next_of = [&](Index lane) {
      return left[lane].size() > 0 ? matrix.entries[left[lane].first].column * inner + (first + lane) % inner : kNone;
    };
    // Each shuffle loads from the first input that is still needed, and serves every lane whose next one is near.
    do {
      Index from = kNone;
      for (Index lane = 0; lane < std::ssize(left); ++lane) from = std::min(from, next_of(lane));
      Shuffle& shuffle = shuffles.emplace_back(Shuffle{.from = from == kNone ? 0 : from});
      for (Index lane = 0; lane < std::ssize(left) && from != kNone; ++lane) {
        if (next_of(lane) >= from + lanes) continue;
        shuffle.indices[lane] = static_cast<std::int32_t>(next_of(lane) - from);
        shuffle.weights[lane] = matrix.entries[left[lane].first++].weight;
      }
      shuffle.is_last = std::ranges::all_of(left, [](Range entries) { return entries.size() == 0; });
      if (std::ssize(shuffles) > most) return {};
    } while (!shuffles.back().is_last);
  }
  return shuffles;
}

}  // namespace shohin::kernels::cpu
