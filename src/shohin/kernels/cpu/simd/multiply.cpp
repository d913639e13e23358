// The product behind every convolution: weights are broadcast, and pixels or images fill the lanes.
#include "shohin/kernels/cpu/simd/outlet.h"
#include "shohin/kernels/cpu/simd/turned.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

// Enough independent sums to keep two pipes of four-cycle multiply-adds busy.
constexpr int kSums = 8;
constexpr Index kCachedInputs = 4200;  // Floats: half of the first-level cache.

/// The sums of `Rows` targets over N vectors, held in registers.
template <int Rows, int N>
struct Tile {
  Vector sums[Rows][N];

  HWY_INLINE Tile(const Outlet& outlet, Index target) {
    SHOHIN_UNROLL for (auto& row : sums) row[0] = splat(0);
    if (outlet.shift) {
      SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) sums[r][0] = splat(outlet.shift[target + r]);
    }
    SHOHIN_UNROLL for (auto& row : sums) { SHOHIN_UNROLL for (int j = 1; j < N; ++j) row[j] = row[0]; }
  }

  template <class Visit>
  HWY_INLINE void for_each(Visit visit) {
    SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) { SHOHIN_UNROLL for (int j = 0; j < N; ++j) visit(sums[r][j], r, j); }
  }

  HWY_INLINE void finish(const ProductCall& call, const Outlet& outlet, Index target, Index vector) {
    Index places[N];
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) places[j] = target * call.tile_pitch + call.places[vector + j];
    const auto place = [&](int r, int j) SHOHIN_INLINE { return r * call.tile_pitch + places[j]; };
    add_and_clamp(outlet, [&](auto visit) SHOHIN_INLINE {
      for_each([&](Vector& v, int r, int j) SHOHIN_INLINE { visit(v, place(r, j)); });
    });
    const Index last = call.length - (vector + N - 1) * kLanes;  // The lanes of the last vector, if it is ragged.
    if (HWY_LIKELY(last >= kLanes)) {
      return for_each([&](Vector v, int r, int j) SHOHIN_INLINE { store(v, outlet.data + place(r, j)); });
    }
    Vector ragged[Rows];
    for_each([&](Vector v, int r, int j)
                 SHOHIN_INLINE { j + 1 < N ? store(v, outlet.data + place(r, j)) : void(ragged[r] = v); });
    store_ragged(ragged, Rows, outlet.data + place(0, N - 1), call.tile_pitch, last);
  }
};

/// Some vectors of every target. Their inputs stay in the first-level cache while the weights stream past.
struct Pass {
  const float* weights;
  Index first, last;
  /// The weights that it prefetches as it goes: in each chunk from `ahead` on, `pace` bytes for each source and tile.
  const float* ahead;
  Index pace;
};

/// Targets [target, end), `Rows` of them and N vectors at a time.
template <int Rows, int N>
HWY_NOINLINE void multiply_rows(const ProductCall& arguments, const Outlet& destination, const Pass& pass, Index target,
                                Index end) {
  // Six rows may straddle two chunks, but no pair of them does.
  constexpr int kGroup = N == kTileVectors ? 2 : Rows;
  constexpr int kGroups = (Rows + kGroup - 1) / kGroup;
  const ProductCall call = arguments;
  for (; target < end; target += Rows) {
    const Outlet outlet = destination.at(target, target * call.tile_pitch);
    const float* weights[kGroups];
    SHOHIN_UNROLL for (Index g = 0; g < kGroups; ++g) weights[g] =
        pass.weights + column_of(target + g * kGroup, call.chunk_pitch);
    // The tiles that end in one chunk share its prefetching.
    const Index row = (target + Rows - 1) % kChunk;
    const Index step = (pass.pace - 1) / (row / Rows + (kChunk - 1 - row) / Rows + 1) + 1;
    const char* upcoming = reinterpret_cast<const char*>(pass.ahead + (target + Rows - 1) / kChunk * call.chunk_pitch) +
                           row / Rows * step * call.depth * ((pass.last - pass.first) / N);
    for (Index vector = pass.first; vector < pass.last; vector += N) {
      look_ahead(call.lookahead, call.depth * Rows * N);
      const float* sources[N];
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) sources[j] = call.source + call.positions[vector + j];
      Tile<Rows, N> tile(outlet, 0);
      Index at = 0;
      for (const std::int32_t *offset = call.offsets, *stop = offset + call.depth; offset != stop; ++offset) {
        __builtin_prefetch(upcoming, 0, 2);
        Vector inputs[N];
        SHOHIN_UNROLL for (int j = 0; j < N; ++j) inputs[j] = load(sources[j] + *offset);
        tile.for_each([&](Vector& sum, int r, int j) SHOHIN_INLINE {
          sum = hn::MulAdd(splat(weights[r / kGroup][at + r % kGroup]), inputs[j], sum);
        });
        at += call.width;
        upcoming += step;
      }
      tile.finish(call, outlet, 0, vector);
    }
  }
}

/// Vectors [first, last) of every target.
///
/// Weights come from far away, and the first vectors would wait for all of them. So those prefetch each chunk's
/// successor. They are `leading` in number, and the rest of all `vectors` share the weights of the next call.
template <int N>
void multiply_vectors(const ProductCall& call, const Outlet& outlet, const float* weights, Index first, Index last,
                      Index leading, Index vectors) {
  const Index size = call.depth * call.width;
  const Index sharing = first == 0 ? last : vectors - leading;
  const Pass pass{weights, first, last,
                  weights + (first == 0 ? call.chunk_pitch : size + size * (first - leading) / sharing),
                  (kChunk * Index{sizeof(float)} * N + sharing - 1) / sharing};
  Index target = 0;
  // A single vector needs a load for each product, and gains from every row.
  if constexpr (N == 1 && kHas32Registers) {
    target = call.targets / kChunk * kChunk;
    if (target > 0) multiply_rows<kChunk, N>(call, outlet, pass, 0, target);
  }
  constexpr Index kRows = N == kTileVectors ? kTileRows : kSums;
  for (Index left = 0; (left = call.targets - target) > 0;) {
    // Fewer than four rows would wait for their inputs, so the last two tiles are evened out.
    const Index ragged = left % kRows;
    const Index tiles = left / kRows - (N == kTileVectors && ragged > 0 && ragged < 3 ? 1 : 0);
    const Index rows = tiles > 0 ? kRows : left > kRows ? 4 : left;
    const Index end = target + HWY_MAX(tiles, 1) * rows;
    with_constant<kRows>(rows, [&](auto r) { multiply_rows<r(), N>(call, outlet, pass, target, end); });
    target = end;
  }
}

/// The last `Pixels` floats, with the targets in the lanes instead: a tiny map would leave most of them empty.
template <int Pixels>
HWY_NOINLINE void multiply_remainder(const ProductCall& call, const Outlet& outlet, const float* weights, Index first) {
  constexpr int kVectors = Pixels * 2 * kTileVectors <= kTileRows * kTileVectors ? 2 * kTileVectors : kTileVectors;
  const float* const source = call.source + call.positions[first / kLanes] + first % kLanes;
  const Index place = call.places[first / kLanes] + first % kLanes;
  for (Index target = 0; target < call.targets; target += kVectors * kLanes) {
    const Index count = HWY_MIN(kVectors * kLanes, call.targets - target);
    const float* columns[kVectors];
    SHOHIN_UNROLL for (Index j = 0; j < kVectors; ++j) {
      columns[j] = weights + column_of(target + (j * kLanes < count ? j * kLanes : 0), call.chunk_pitch);
    }
    const Outlet to = outlet.at(target, target * call.tile_pitch + place);
    float turned[Pixels][kVectors * kLanes];
    const auto for_each_float = [&](auto visit) SHOHIN_INLINE {
      for (Index c = 0, at = 0; c < count; ++c, at += call.tile_pitch) {
        SHOHIN_UNROLL for (int p = 0; p < Pixels; ++p) visit(turned[p][c], at + p);
      }
    };
    if (to.addend) for_each_float([&](float& value, Index at) SHOHIN_INLINE { value = to.addend[at]; });

    Tile<Pixels, kVectors> tile({}, 0);
    if (to.shift)
      tile.for_each([&](Vector& sum, int, int j)
                        SHOHIN_INLINE { sum = load(to.shift + (j * kLanes < count ? j * kLanes : 0)); });
    for (Index k = 0; k < call.depth; ++k) {
      const float* const inputs = source + call.offsets[k];
      tile.for_each([&](Vector& sum, int p, int j)
                        SHOHIN_INLINE { sum = hn::MulAdd(splat(inputs[p]), load(columns[j] + k * call.width), sum); });
    }
    write_sums({turned[0], nullptr, to.addend ? turned[0] : nullptr, to.clamp}, kLanes, [&](auto visit) SHOHIN_INLINE {
      tile.for_each([&](Vector& sum, int p, int j) SHOHIN_INLINE { visit(sum, (p * kVectors + j) * kLanes); });
    });
    for_each_float([&](float value, Index at) SHOHIN_INLINE { to.data[at] = value; });
  }
}

/// Each of `Rows` targets has a source and weights of its own.
template <int Rows, int N>
HWY_INLINE void depthwise_tile(const ProductCall& call, const Outlet& outlet, Index target, Index vector,
                               const float* weights) {
  look_ahead(call.lookahead, call.depth * Rows * N);
  const float* sources[Rows][N];
  Tile<Rows, N> tile(outlet, target);
  tile.for_each([&](Vector, int r, int j) SHOHIN_INLINE {
    sources[r][j] = call.source + (target + r) * call.source_pitch + call.positions[vector + j];
  });
  weights += target * call.chunk_pitch;
  for (Index k = 0; k < call.depth; ++k) {
    tile.for_each([&](Vector& sum, int r, int j) SHOHIN_INLINE {
      sum = hn::MulAdd(splat(weights[r * call.chunk_pitch + k]), load(sources[r][j] + call.offsets[k]), sum);
    });
  }
  tile.finish(call, outlet, target, vector);
}

/// Vectors [first, last) of every target, N at a time.
template <int N>
HWY_NOINLINE void depthwise_tiles(const ProductCall& arguments, const Outlet& destination, const float* weights,
                                  Index first, Index last) {
  constexpr int kRows = HWY_MIN(4, kSums / N);  // More would run out of registers for their addresses.
  const ProductCall call = arguments;
  const Outlet outlet = destination;
  Index target = 0;
  if constexpr (kRows > 1) {
    for (; target + kRows <= call.targets; target += kRows)
      depthwise_tile<kRows, N>(call, outlet, target, first, weights);
  }
  for (; target < call.targets; ++target) {
    for (Index v = first; v < last; v += N) depthwise_tile<1, N>(call, outlet, target, v, weights);
  }
}

}  // namespace

void multiply(const ProductCall& call, const float* weights, const Outlet& outlet) {
  // The remainder's results are written one by one, which only a deep product makes up for.
  const Index remainder = call.length % kLanes;
  const bool turns = call.targets >= HWY_MIN(kTileVectors * kLanes, kSums * remainder) &&
                     call.depth * (kLanes - remainder) >= 3 * kLanes * remainder && 4 * remainder <= 3 * kLanes;
  const Index vectors = turns ? call.length / kLanes : vectors_in(call.length);

  const Index whole = vectors / kTileVectors * kTileVectors;
  const Index together = HWY_MAX(1, kCachedInputs / (call.depth * kTileVectors * kLanes + 1)) * kTileVectors;
  for (Index v = 0; v < whole; v += together) {
    multiply_vectors<kTileVectors>(call, outlet, weights, v, HWY_MIN(whole, v + together), HWY_MIN(whole, together),
                                   vectors);
  }
  if (whole < vectors) {
    with_constant<kTileVectors - 1>(vectors - whole, [&](auto n) {
      multiply_vectors<n()>(call, outlet, weights, whole, vectors, HWY_MIN(whole, together), vectors);
    });
  }
  for (Index first = vectors * kLanes; first < call.length; first += kTileRows) {
    with_constant<HWY_MIN(kTileRows, kLanes * 3 / 4)>(HWY_MIN(kTileRows, call.length - first), [&](auto pixels) {
      multiply_remainder<pixels()>(call, outlet, weights, first);
    });
  }
}

void multiply_depthwise(const ProductCall& call, const float* weights, const Outlet& outlet) {
  const Index vectors = vectors_in(call.length);
  const Index whole = vectors / kSums * kSums;
  if (whole > 0) depthwise_tiles<kSums>(call, outlet, weights, 0, whole);
  if (whole == vectors) return;
  with_constant<kSums - 1>(vectors - whole,
                           [&](auto n) { depthwise_tiles<n()>(call, outlet, weights, whole, vectors); });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
