// The product behind every convolution: weights are broadcast, and pixels or images fill the lanes.
#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

// A depthwise layer has one target, so its tile is a single row: wide enough to keep both pipes busy.
constexpr int kSingleRowVectors = 8;

template <int Rows, int N>
HWY_INLINE void multiply_tile(const ProductCall& call, Index vector, const float* weights, float* tile,
                              bool accumulate) {
  look_ahead(*call.lookahead, call.depth * Rows * N);
  const float* sources[N];
  Vector sums[Rows][N];
  const Index pitch = call.tile_pitch;
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) sources[j] = call.source + call.positions[vector + j];
  SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) sums[r][j] = accumulate ? load(tile + r * pitch + j * kLanes) : splat(0);
  }
  const std::int32_t* const end = call.offsets + call.depth;
  const Index width = call.width;
  for (const std::int32_t* offset = call.offsets; offset != end; ++offset, weights += width) {
    Vector inputs[N];
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) inputs[j] = load(sources[j] + *offset);
    SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
      const Vector weight = splat(weights[r]);
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) sums[r][j] = hn::MulAdd(weight, inputs[j], sums[r][j]);
    }
  }
  SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) store(sums[r][j], tile + r * pitch + j * kLanes);
  }
}

/// N vectors of every target. Their inputs stay in the first-level cache while the weights stream past.
template <int N>
HWY_NOINLINE void multiply_column(const ProductCall& call, Index vector, const float* weights, float* tile,
                                  bool accumulate) {
  for (Index chunk = 0; chunk < call.targets; chunk += kChunk, weights += call.chunk_pitch) {
    const Index size = HWY_MIN(kChunk, call.targets - chunk);
    for (Index row = 0, rows = 0; row < size; row += rows) {
      // Even tiles: 16 rows are 6 + 5 + 5.
      const Index left = size - row;
      rows = left <= kTileRows ? left : left <= Index{2} * kTileRows ? (left + 1) / 2 : (left + 2) / 3;
      float* out = tile + (chunk + row) * call.tile_pitch + vector * kLanes;
      with_constant<kTileRows>(
          rows, [&](auto r) SHOHIN_INLINE { multiply_tile<r(), N>(call, vector, weights + row, out, accumulate); });
    }
  }
}

}  // namespace

void multiply(const ProductCall& call, const float* weights, float* tile, bool accumulate) {
  if (call.targets == 1) {
    for (Index v = 0; v < call.vectors; v += kSingleRowVectors) {
      with_constant<kSingleRowVectors>(HWY_MIN(kSingleRowVectors, call.vectors - v), [&](auto n) SHOHIN_INLINE {
        multiply_tile<1, n()>(call, v, weights, tile + v * kLanes, accumulate);
      });
    }
    return;
  }
  for (Index v = 0; v < call.vectors; v += kTileVectors) {
    with_constant<kTileVectors>(HWY_MIN(kTileVectors, call.vectors - v),
                                [&](auto n) { multiply_column<n()>(call, v, weights, tile, accumulate); });
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
