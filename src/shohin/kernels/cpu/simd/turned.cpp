// Products that leave out the sources that are zero, as half of them or more are behind a ReLU.
//
// Each pixel has zeros of its own, so the targets fill the lanes, and every multiply-add loads its weights. Only the
// first-level cache keeps up with that. So a panel of weights that fits there serves all the pixels in turn.
#include "shohin/kernels/cpu/simd/turned.h"

#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr hn::RebindToUnsigned<Tag> kBits;
constexpr Index kPerChunk = kChunk / kLanes;  // Vectors.
constexpr Index kRowsPerLookahead = 8;

template <int Chunks>
HWY_NOINLINE void add_rows(const Factors& rows, const Panel& panel, const float* upcoming, Lookahead* lookahead) {
  const float* columns[Chunks];
  for_each_step<Chunks>(panel.data, panel.chunk_pitch, [&](int c, const float* at) SHOHIN_INLINE { columns[c] = at; });
  for (Index row = 0, due = 0; row < rows.rows; ++row) {
    if (row % kRowsPerLookahead == 0) look_ahead(lookahead, kRowsPerLookahead * rows.depth * Chunks);
    for (due += rows.depth; due >= rows.rows; due -= rows.rows, upcoming += kChunk) {
      for_each_step<Chunks>(upcoming, panel.chunk_pitch,
                            [](int, const float* at) SHOHIN_INLINE { __builtin_prefetch(at, 0, 2); });
    }
    Vector sums[Chunks][kPerChunk];
    const auto for_each_sum = [&](auto visit) SHOHIN_INLINE {
      for_each_step<Chunks>(panel.sums + row * kChunk, panel.sums_pitch, [&](int c, float* at) SHOHIN_INLINE {
        SHOHIN_UNROLL for (Index j = 0; j < kPerChunk; ++j) visit(sums[c][j], at + j * kLanes);
      });
    };
    for_each_sum([](Vector& sum, float*) SHOHIN_INLINE { sum = splat(0); });
    if (panel.accumulates) for_each_sum([](Vector& sum, const float* at) SHOHIN_INLINE { sum = load(at); });
    const float* const factors = &rows.values[row / kChunk][0][row % kChunk];
    for (std::uint64_t marks = rows.marks[row]; marks != 0; marks &= marks - 1) {
      const Index i = Index{__builtin_ctzll(marks)} * kChunk;
      const Vector factor = splat(factors[i]);
      SHOHIN_UNROLL for (int c = 0; c < Chunks; ++c) {
        SHOHIN_UNROLL for (Index j = 0; j < kPerChunk; ++j) sums[c][j] =
            hn::MulAdd(factor, load(columns[c] + i + j * kLanes), sums[c][j]);
      }
    }
    for_each_sum([](Vector sum, float* at) SHOHIN_INLINE { store(sum, at); });
  }
}

/// By its bits, so that NaN counts.
HWY_INLINE auto is_nonzero(const float* p) { return hn::Ne(hn::BitCast(kBits, load(p)), hn::Zero(kBits)); }

void mark(Factors& factors, Index row) {
  std::uint32_t halves[2][kLanes];
  for (Index half = 0; half < 2; ++half) {
    auto marks = hn::Zero(kBits);
    auto bit = hn::Set(kBits, 1);
    for (Index i = 32 * half; i < HWY_MIN(factors.depth, 32 * half + 32); ++i, bit += bit)
      marks = hn::IfThenElse(is_nonzero(factors.at(row, i)), marks | bit, marks);
    hn::StoreU(marks, kBits, halves[half]);
  }
  for (Index lane = 0; lane < kLanes; ++lane)
    factors.marks[row + lane] = halves[0][lane] | std::uint64_t{halves[1][lane]} << 32;
}

Index chunks_of(const ProductCall& call) { return (call.targets + kChunk - 1) / kChunk; }

}  // namespace

Index marked_depth(const ProductCall& call) {
  return HWY_MIN(Factors::kDeepest, call.cached_floats / (even_piece(chunks_of(call), kPanelChunks) * kChunk));
}

void add_marked(Factors& rows, const Panel& all, const ProductCall& call) {
  for (Index row = 0; row < rows.rows; row += kLanes) mark(rows, row);
  Panel panel = all;
  for (Index left = chunks_of(call), chunks = 0; left > 0; left -= chunks) {
    chunks = even_piece(left, kPanelChunks);
    const float* const next = panel.data + chunks * panel.chunk_pitch;
    const float* const upcoming = chunks < left ? next : all.data + rows.depth * kChunk;
    with_constant<kPanelChunks>(chunks, [&](auto n) { add_rows<n()>(rows, panel, upcoming, call.lookahead); });
    panel.data = next;
    panel.sums += chunks * panel.sums_pitch;
  }
}

float share_of_nonzeros(const ProductCall& call) {
  const Index vector = call.length / kLanes / 2;
  const Index lanes = HWY_MIN(kLanes, call.length);
  Index count = 1;
  const float* const sample = call.source + call.positions[vector];
  for (Index k = 0; k < call.depth; ++k)
    count += hn::CountTrue(kBits, hn::And(is_nonzero(sample + call.offsets[k]), hn::FirstN(kBits, lanes)));
  return static_cast<float>(count) / static_cast<float>(call.depth * lanes + 1);
}

void multiply_nonzeros(const ProductCall& call, const float* weights, Turned sums, bool accumulates) {
  Factors rows;
  Index k = 0;
  do {  // At least once, because a phase without taps has sums too.
    rows.depth = even_piece(call.depth - k, marked_depth(call));
    for (Index first = 0; first < call.length; first += rows.rows) {
      const Index vectors = even_piece(vectors_in(call.length - first), Factors::kMostRows / kLanes);
      rows.rows = HWY_MIN(vectors * kLanes, call.length - first);
      for (Index v = 0; v < vectors; ++v) {
        const float* const pixels = call.source + call.positions[first / kLanes + v];
        float* const to = rows.at(v * kLanes, 0);
        for (Index i = 0; i < rows.depth; ++i) store(load(pixels + call.offsets[k + i]), to + i * kChunk);
      }
      add_marked(rows, {weights + k * kChunk, sums.data + first * kChunk, call.chunk_pitch, sums.pitch, accumulates},
                 call);
    }
    accumulates = true;
  } while ((k += rows.depth) < call.depth);
}

void write_turned(const ProductCall& arguments, Turned sums, const Outlet& destination) {
  const ProductCall call = arguments;
  for (Index target = 0; target < call.targets; target += kLanes) {
    const Outlet outlet = destination.at(target, target * call.tile_pitch);
    const Index count = call.targets - target;
    Vector shifts = splat(0);
    if (outlet.shift) shifts = load(outlet.shift);
    for (Index v = 0; v < vectors_in(call.length); ++v) {
      const float* const rows = sums.data + column_of(target, sums.pitch) + v * kLanes * kChunk;
      Vector square[kLanes];
      SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) square[i] = load(rows + i * kChunk) + shifts;
      transpose_square(square);
      write_sums(outlet, HWY_MIN(kLanes, call.length - v * kLanes), [&](auto visit) SHOHIN_INLINE {
        for_each_step<kLanes>(Index{call.places[v]}, call.tile_pitch, [&](int i, Index at) SHOHIN_INLINE {
          if (HWY_LIKELY(i < count)) visit(square[i], at);
        });
      });
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
