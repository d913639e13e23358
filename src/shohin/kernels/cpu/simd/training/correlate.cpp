// The weight gradient's product, in two forms: dot products for narrow layers, outer products for wide ones.
#include "shohin/kernels/cpu/simd/lane_sums.h"
#include "shohin/kernels/cpu/simd/training/loops.h"
#include "shohin/kernels/cpu/simd/turned.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

// Dot products load a vector for every row and column, so their tile is squarer than `multiply`'s.
constexpr int kDotRows = kHas32Registers ? 6 : 3;
constexpr int kDotColumns = 4;
constexpr int kSingleColumnRows = 9;

template <int Rows, int Columns>
HWY_NOINLINE void dot_tile(const ProductCall& call, Index k, float* weights, const float* tiles) {
  const Index vectors = vectors_in(call.length);
  look_ahead(call.lookahead, vectors * Rows * Columns);
  const float* sources[Rows];
  Vector sums[Rows * Columns];
  SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) sources[r] = call.source + call.offsets[k + r];
  SHOHIN_UNROLL for (Vector& sum : sums) sum = splat(0);
  const Index pitch = call.tile_pitch;
  for (Index v = 0; v < vectors; ++v) {
    const Index position = call.positions[v];
    const float* const tile = tiles + call.places[v];
    // Whichever side is shorter stays in registers.
    if constexpr (Rows < Columns) {
      Vector inputs[Rows];
      SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) inputs[r] = load(sources[r] + position);
      SHOHIN_UNROLL for (int c = 0; c < Columns; ++c) {
        const Vector other = in_register(load(tile + c * pitch));
        SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
          sums[r * Columns + c] = hn::MulAdd(inputs[r], other, sums[r * Columns + c]);
        }
      }
    } else {
      Vector others[Columns];
      SHOHIN_UNROLL for (int c = 0; c < Columns; ++c) others[c] = load(tile + c * pitch);
      SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
        const Vector input = in_register(load(sources[r] + position));
        SHOHIN_UNROLL for (int c = 0; c < Columns; ++c) {
          sums[r * Columns + c] = hn::MulAdd(input, others[c], sums[r * Columns + c]);
        }
      }
    }
  }
  float totals[Index{Rows} * Columns + kLanes];
  sum_each<Rows * Columns>(sums, totals);
  const Index width = call.width;
  SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
    float* row = weights + (k + r) * width;
    for_each_vector(Columns, [&](auto tag, Index c) SHOHIN_INLINE {
      hn::StoreU(hn::LoadU(tag, row + c) + hn::LoadU(tag, totals + Index{r} * Columns + c), tag, row + c);
    });
  }
}

template <int MaxRows, int Columns>
void dot_column(const ProductCall& call, float* weights, const float* tile) {
  for (Index k = 0; k < call.depth; k += MaxRows) {
    with_constant<MaxRows>(HWY_MIN(MaxRows, call.depth - k),
                           [&](auto rows) { dot_tile<rows(), Columns>(call, k, weights, tile); });
  }
}

/// `panel` holds N vectors of targets for each element of the tile.
template <int Rows, int N>
HWY_NOINLINE void outer_tile(const ProductCall& call, Index k, Index target, float* weights, const float* panel,
                             bool accumulates) {
  const Index vectors = vectors_in(call.length);
  look_ahead(call.lookahead, vectors * kLanes * Rows * N);
  const float* sources[Rows];
  Vector sums[Rows][N];
  SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
    sources[r] = call.source + call.offsets[k + r];
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) sums[r][j] = splat(0);
  }
  float* const rows = weights + k * kChunk;
  float* columns[N];
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) {
    columns[j] = rows + column_of(target + j * kLanes, call.chunk_pitch);
    SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) __builtin_prefetch(columns[j] + r * kChunk, 1);
  }
  for (Index v = 0; v < vectors; ++v) {
    const Index first = call.positions[v];
    _Pragma("GCC unroll 2") for (Index i = first; i < first + kLanes; ++i, panel += N * kLanes) {
      Vector others[N];
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) others[j] = load(panel + j * kLanes);
      SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
        const Vector input = splat(sources[r][i]);
        SHOHIN_UNROLL for (int j = 0; j < N; ++j) sums[r][j] = hn::MulAdd(input, others[j], sums[r][j]);
      }
    }
  }
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) {
    SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
      float* const to = columns[j] + r * kChunk;
      store(accumulates ? load(to) + sums[r][j] : sums[r][j], to);
    }
  }
}

/// The number of vectors in the panel that starts at `target`.
HWY_INLINE Index panel_vectors(const ProductCall& call, Index target) {
  return HWY_MIN(kTileVectors, (call.targets - target + kLanes - 1) / kLanes);
}

}  // namespace

void correlate(const ProductCall& call, float* weights, const float* tile) {
  if (call.targets == 1) return dot_column<kSingleColumnRows, 1>(call, weights, tile);
  for (Index c = 0; c < call.targets; c += kDotColumns) {
    float* column = weights + column_of(c, call.chunk_pitch);
    with_constant<kDotColumns>(HWY_MIN(kDotColumns, call.targets - c), [&](auto columns) {
      dot_column<kDotRows, columns()>(call, column, tile + c * call.tile_pitch);
    });
  }
}

void transpose(const ProductCall& call, const float* tile, float* transposed, bool in_chunks) {
  const Index vectors = vectors_in(call.length);
  for (Index target = 0, n = 0; target < call.targets; target += n * kLanes) {
    n = in_chunks ? kChunk / kLanes : panel_vectors(call, target);
    float* panel = transposed + target * vectors * kLanes;
    for (Index j = 0; j < n; ++j) {
      const float* rows = tile + (target + j * kLanes) * call.tile_pitch;
      for (Index v = 0; v < vectors; ++v) {
        Vector square[kLanes];
        SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) square[i] = load(rows + i * call.tile_pitch + call.places[v]);
        transpose_square(square);
        SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) store(square[i], panel + ((v * kLanes + i) * n + j) * kLanes);
      }
    }
  }
}

void correlate_transposed(const ProductCall& call, float* weights, const float* tile, bool accumulates) {
  for (Index target = 0; target < call.targets; target += kTileVectors * kLanes) {
    const float* panel = tile + target * vectors_in(call.length) * kLanes;
    with_constant<kTileVectors>(panel_vectors(call, target), [&](auto n) {
      for (Index k = 0; k < call.depth; k += kTileRows) {
        with_constant<kTileRows>(HWY_MIN(kTileRows, call.depth - k), [&](auto rows) {
          outer_tile<rows(), decltype(n)::value>(call, k, target, weights, panel, accumulates);
        });
      }
    });
  }
}

void correlate_nonzeros(const ProductCall& call, float* weights, const float* tile, bool accumulates) {
  const Index vectors = vectors_in(call.length);
  Factors rows;
  for (Index first = 0, count = 0; first < vectors; first += count) {
    count = even_piece(vectors - first, marked_depth(call) / kLanes);
    rows.depth = count * kLanes;
    for (Index k = 0; k < call.depth; k += rows.rows) {
      rows.rows = even_piece(call.depth - k, Factors::kMostRows);
      for (Index row = 0; row < rows.rows; row += kLanes) {
        for (Index v = 0; v < count; ++v) {
          Vector square[kLanes];
          SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) square[i] =
              load(call.source + call.offsets[HWY_MIN(k + row + i, call.depth - 1)] + call.positions[first + v]);
          transpose_square(square);
          SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) store(square[i], rows.at(row, v * kLanes + i));
        }
      }
      add_marked(rows,
                 {tile + first * kLanes * kChunk, weights + k * kChunk, vectors * kLanes * kChunk, call.chunk_pitch,
                  accumulates || first > 0},
                 call);
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
