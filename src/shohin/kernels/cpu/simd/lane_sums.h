// Sums across the lanes of many vectors at once.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

/// Sums each of N vectors across its lanes into `totals`, which has room for whole vectors.
/// Folding two vectors into one at each level takes three instructions a vector in all.
template <int N, Index Width = kLanes>
HWY_INLINE void sum_each(const Vector* v, float* totals) {
  if constexpr (Width == 1) {
    SHOHIN_UNROLL for (int i = 0; i < N; ++i) store(v[i], totals + i * kLanes);
  } else {
    Vector folded[(N + 1) / 2];
    SHOHIN_UNROLL for (int i = 0; i < N; i += 2) {
      const Vector next = v[i + 1 < N ? i + 1 : i];
      folded[i / 2] = hn::ConcatEven(kTag, next, v[i]) + hn::ConcatOdd(kTag, next, v[i]);
    }
    sum_each<(N + 1) / 2, Width / 2>(folded, totals);
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
