// Transposes squares of vectors in registers.
#pragma once

#include <utility>

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

/// Exchanges the lanes of `a` whose index has `Bit` with those of `b` whose index lacks it.
template <int Bit, int... Lane>
HWY_INLINE void exchange(Vector& a, Vector& b, std::integer_sequence<int, Lane...> /*lanes*/) {
  const Vector low{__builtin_shufflevector(a.raw, b.raw, (Lane & Bit ? kLanes + Lane - Bit : Lane)...)};
  b = Vector{__builtin_shufflevector(a.raw, b.raw, (Lane & Bit ? kLanes + Lane : Lane + Bit)...)};
  a = low;
}

/// Transposes N vectors of N equal parts each. Each round exchanges one bit of the part's index with the vector's.
template <int N = kLanes, int Bit = 1>
HWY_INLINE void transpose_square(Vector* v) {
  if constexpr (Bit < N) {
    SHOHIN_UNROLL for (int i = 0; i < N; ++i) {
      if ((i & Bit) == 0) exchange<kLanes / N * Bit>(v[i], v[i + Bit], std::make_integer_sequence<int, kLanes>());
    }
    transpose_square<N, 2 * Bit>(v);
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
