// The vector type of the instruction set that this file is being compiled for, which SHOHIN_ISA names.
// Nothing in `simd/` may instantiate a standard container: the linker keeps one copy of each, and it could
// hand an old processor a new one's.
#pragma once

#include <hwy/highway.h>

#include <cstring>
#include <type_traits>

#include "shohin/kernels/cpu/microkernels.h"

#define SHOHIN_UNROLL _Pragma("GCC unroll 32")
#define SHOHIN_INLINE __attribute__((always_inline))  // For lambdas.

namespace shohin::kernels::cpu::SHOHIN_ISA {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

inline constexpr Tag kTag;
inline constexpr Index kLanes = hn::MaxLanes(kTag);
inline constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || kLanes == 16;

HWY_INLINE Vector load(const float* p) { return hn::LoadU(kTag, p); }
HWY_INLINE void store(Vector v, float* p) { hn::StoreU(v, kTag, p); }
HWY_INLINE Vector splat(float x) { return hn::Set(kTag, x); }
HWY_INLINE float total(Vector v) { return hn::GetLane(hn::SumOfLanes(kTag, v)); }

/// The first `count` lanes, with zeros behind them. No other memory is touched.
HWY_INLINE Vector load_first(const float* p, Index count) {
  if constexpr (kLanes >= 8) {
    return hn::MaskedLoad(hn::FirstN(kTag, count), kTag, p);
  } else {
    float lanes[kLanes] = {};
    SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) {
      if (i < count) lanes[i] = p[i];
    }
    return load(lanes);
  }
}

HWY_INLINE void store_first(Vector v, float* p, Index count) {
  if constexpr (kLanes >= 8) {
    hn::BlendedStore(v, hn::FirstN(kTag, count), kTag, p);
  } else {
    float lanes[kLanes];
    store(v, lanes);
    SHOHIN_UNROLL for (Index i = 0; i < kLanes; ++i) {
      if (i < count) p[i] = lanes[i];
    }
  }
}

/// Calls `body` with `n`, which must lie in [1, Max], as a compile-time constant.
template <int Max, class Body>
HWY_INLINE void with_constant(Index n, Body body) {
  if (Max == 1 || n == Max) {
    body(std::integral_constant<int, Max>{});
  } else if constexpr (Max > 1) {
    with_constant<Max - 1>(n, body);
  }
}

/// Covers [0, length) with calls of `body(tag, start)`, on the widest vectors that fit.
template <class Body>
HWY_INLINE void for_each_vector(Index length, Body body) {
  Index i = 0;
  for (; i + kLanes <= length; i += kLanes) body(kTag, i);
  if constexpr (kLanes > 4) {
    for (; i + 4 <= length; i += 4) body(hn::CappedTag<float, 4>{}, i);
  }
  for (; i < length; ++i) body(hn::CappedTag<float, 1>{}, i);
}

/// Fetches the share of the lookahead that is due for this many multiply-adds.
HWY_INLINE void look_ahead(Lookahead& ahead, Index products) {
  Lookahead::Run* run = ahead.next;
  for (auto due = static_cast<Index>(ahead.lines_per_product * static_cast<float>(products)) + 1;
       due > 0 && run != ahead.end;) {
    const Index lines = HWY_MIN(due, run->lines);
    const float* at = run->at;
    for (Index i = 0; i < lines; ++i, at += kCacheLine) __builtin_prefetch(at, 0, 2);  // Into the second level.
    due -= lines;
    *run = {at, run->lines - lines};
    if (run->lines == 0) ++run;
  }
  ahead.next = run;
}

// The register tile of the matrix products: 24 accumulators of 32 registers, or 12 of 16. Either hides a
// four-cycle multiply-add on two pipes and leaves room for a row of operands.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kHas32Registers ? 4 : 2;

void chain(const ChainCall&);
void copy(const CopyCall&);
void multiply(const ProductCall&, const float* weights, float* tile, bool accumulate);
void weighted_sum(const AxisCall&);
void maximum(const AxisCall&);
void warp(const Warp&, Index first, Index last);

void correlate(const ProductCall&, float* weights, const float* tile);
void correlate_transposed(const ProductCall&, float* weights, const float* tile);
void transpose(const ProductCall&, const float* tile, float* transposed);
void maximum_gradient(const AxisCall&, const float* gradient);
void update(const Update&, Index first, Index last);

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
