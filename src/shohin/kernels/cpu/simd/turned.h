// Sums with the targets in the lanes, which are "turned": [chunk of targets][row][kChunk], like packed weights.
#pragma once

#include "shohin/kernels/cpu/simd/transpose.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

/// One side of a product. A factor's place follows from its number, because a table would cost a load for each.
struct Factors {
  static constexpr Index kMostRows = 128;
  static constexpr Index kDeepest = 64;

  Index rows, depth;
  alignas(64) float values[kMostRows / kChunk][kDeepest + 1][kChunk];
  std::uint64_t marks[kMostRows];  // A bit for each factor that is not zero.

  /// The vector of rows that starts at `row`.
  HWY_INLINE float* at(Index row, Index factor) { return &values[row / kChunk][factor][row % kChunk]; }
};

/// The other side, and the sums. Each marked factor adds a row of the panel to its own row of the sums.
struct Panel {
  const float* data;
  float* sums;
  Index chunk_pitch, sums_pitch;
  bool accumulates;  // Or it overwrites the sums.
};

/// Fills in the marks, and multiplies.
void add_marked(Factors&, const Panel&, const ProductCall&);

/// The most factors that a row may have, for the part of the panel in use to stay in the first-level cache.
Index marked_depth(const ProductCall&);

/// The size of the next of as few equal pieces as can be.
HWY_INLINE Index even_piece(Index left, Index most) {
  const Index pieces = (left + most - 1) / most;
  return pieces > 1 ? (left + pieces - 1) / pieces : left;
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
