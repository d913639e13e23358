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
/// Few processors run this set and every runtime carries it, so it has no second loops for common cases.
inline constexpr bool kIsLastResort = HWY_ARCH_X86 && kLanes == 4;
/// They need loads whose masked lanes touch no memory, for the rows outside a map.
inline constexpr bool kHasRibbons = kLanes == kCacheLine;

HWY_INLINE Vector load(const float* p) { return hn::LoadU(kTag, p); }
HWY_INLINE void store(Vector v, float* p) { hn::StoreU(v, kTag, p); }
HWY_INLINE Vector splat(float x) { return hn::Set(kTag, x); }
HWY_INLINE float total(Vector v) { return hn::GetLane(hn::SumOfLanes(kTag, v)); }

/// For a vector with several uses. GCC would load it again for each, and the loads would set the pace.
HWY_INLINE Vector in_register(Vector v) {
#if HWY_ARCH_X86
  asm("" : "+v"(v.raw));
#endif
  return v;
}

// These two keep a NaN in `v`, so that a diverged run is noticed. Highway's would drop it on Arm.
template <class V>
HWY_INLINE V at_least(V low, V v) {
  return HWY_ARCH_X86 ? hn::Max(low, v) : hn::IfThenElse(v < low, low, v);
}
template <class V>
HWY_INLINE V at_most(V high, V v) {
  return HWY_ARCH_X86 ? hn::Min(high, v) : hn::IfThenElse(high < v, high, v);
}

/// Every `Step`th float.
template <int Step>
HWY_INLINE Vector load_every(const float* p) {
  if constexpr (Step == 1) {
    return load(p);
  } else {
    return hn::ConcatEven(kTag, load_every<Step / 2>(p + Step / 2 * kLanes), load_every<Step / 2>(p));
  }
}

template <class Bits>
HWY_INLINE hn::Mask<Tag> mask_of(const Bits& lanes) {
  return hn::LoadMaskBits(kTag, reinterpret_cast<const std::uint8_t*>(&lanes));
}

/// Stores the first `count` lanes. Without mask registers it goes by halves: AVX2's masked store is microcode on AMD.
template <class V>
HWY_INLINE void store_first(V v, float* p, Index count) {
  constexpr hn::DFromV<V> kWhole;
  constexpr Index kHalf = hn::MaxLanes(kWhole) / 2;
  if constexpr (kHalf == 8) {
    hn::BlendedStore(v, hn::FirstN(kWhole, count), kWhole, p);
  } else if (count >= static_cast<Index>(hn::MaxLanes(kWhole))) {
    hn::StoreU(v, kWhole, p);
  } else if constexpr (kHalf > 0) {
    constexpr hn::Half<hn::DFromV<V>> kPart;
    auto rest = hn::LowerHalf(kPart, v);
    if (count > kHalf) {
      hn::StoreU(rest, kPart, p);
      rest = hn::UpperHalf(kPart, v);
      p += kHalf;
      count -= kHalf;
    }
    store_first(rest, p, count);
  }
}

HWY_INLINE Index vectors_in(Index length) { return (length + kLanes - 1) / kLanes; }

/// Calls `body` with `n`, which must lie in [1, Max], as a compile-time constant.
template <int Max, class Body>
HWY_INLINE void with_constant(Index n, Body body) {
  if (Max == 1 || n == Max) {
    body(std::integral_constant<int, Max>{});
  } else if constexpr (Max > 1) {
    with_constant<Max - 1>(n, body);
  }
}

/// Calls `visit(i, at + i * step)` N times.
template <int N, class Place, class Visit>
HWY_INLINE void for_each_step(Place at, Index step, Visit visit) {
  SHOHIN_UNROLL for (int i = 0; i < N; ++i, at += step) {
    asm("" : "+r"(at));  // Or the compiler computes every multiple of the step beforehand, and spills them.
    visit(i, at);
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

HWY_INLINE void prefetch_piece(const float* at) {
  SHOHIN_UNROLL for (Index i = 0; i < Lookahead::kPiece; i += kCacheLine)
      __builtin_prefetch(at + i, 0, 2);  // Into the second level.
}

/// Fetches the share of the lookahead that is due for this many multiply-adds.
HWY_INLINE void look_ahead(Lookahead* ahead, Index products) {
  if (!ahead) return;
  const auto due = static_cast<Index>(ahead->pieces_per_product * static_cast<float>(products)) + 1;
  const float* const* piece = ahead->next;
  const float* const* const end = ahead->next = piece + HWY_MIN(due, ahead->end - piece);
  for (; piece != end; ++piece) prefetch_piece(*piece);
}

// The register tile of the matrix products: 24 accumulators of 32 registers, or 12 of 16. Either hides a
// four-cycle multiply-add on two pipes and leaves room for a row of operands.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kHas32Registers ? 4 : 2;
// The products that skip zeros have a register for each vector of targets, and one for each chunk's address.
inline constexpr int kPanelChunks = kLanes == 16 ? 9 : 12 * kLanes / kChunk;

const ChainLoop* chain_loops();
void gather(const GatherCall&);
void multiply(const ProductCall&, const float* weights, const Outlet&);
float share_of_nonzeros(const ProductCall&);
void multiply_nonzeros(const ProductCall&, const float* weights, Turned sums, bool accumulates);
void write_turned(const ProductCall&, Turned sums, const Outlet&);
void multiply_depthwise(const ProductCall&, const float* weights, const Outlet&);
void convolve_strips(const StripCall&);
void convolve_flat(const FlatCall&);
void convolve_ribbon(const RibbonCall&);
void multiply_sparse(const SparseCall&);
void transform_sources(const TransformCall&);
void transform_weights(const TransformCall&);
void restore_targets(const TransformCall&);
void weighted_sum(const AxisCall&);
void maximum(const AxisCall&);
void warp(const Warp&, Index first, Index last);
const IntegerMicrokernels& integer_microkernels(bool extended);

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
