// How sums that are still in registers reach memory.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

/// Adds the outlet's addend and clamps. `for_each(visit)` must call `visit(sum, offset)` on each of the sums, which
/// began at the outlet's shift.
template <class ForEach>
HWY_INLINE void add_and_clamp(const Outlet& outlet, ForEach for_each) {
  if (outlet.addend) for_each([&](Vector& v, Index at) SHOHIN_INLINE { v += load(outlet.addend + at); });
  if (outlet.clamp.bounds < 1) return;
  for_each([&](Vector& v, Index) SHOHIN_INLINE { v = at_least(splat(outlet.clamp.low), v); });
  if (outlet.clamp.bounds < 2) return;
  for_each([&](Vector& v, Index) SHOHIN_INLINE { v = at_most(splat(outlet.clamp.high), v); });
}

/// The first `lanes` of some rows. Without mask registers that takes much code, so this is a loop.
HWY_INLINE void store_ragged(const Vector* rows, Index count, float* to, Index pitch, Index lanes) {
  _Pragma("GCC unroll 1") for (Index r = 0; r < count; ++r) store_first(rows[r], to + r * pitch, lanes);
}

/// Stores the first `lanes` of each sum.
template <class ForEach>
HWY_INLINE void store_sums(const Outlet& outlet, Index lanes, ForEach for_each) {
  if (lanes == kLanes) return for_each([&](Vector v, Index at) SHOHIN_INLINE { store(v, outlet.data + at); });
  for_each([&](Vector v, Index at) SHOHIN_INLINE { store_first(v, outlet.data + at, lanes); });
}

template <class ForEach>
HWY_INLINE void write_sums(const Outlet& outlet, Index lanes, ForEach for_each) {
  add_and_clamp(outlet, for_each);
  store_sums(outlet, lanes, for_each);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
