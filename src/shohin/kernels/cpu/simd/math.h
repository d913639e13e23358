// The primitives that kernels/function.h needs, on vectors.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

namespace shohin::kernels::cpu::SHOHIN_ISA {

struct Math {
  static HWY_INLINE Vector constant(float x) { return splat(x); }
  static HWY_INLINE Vector min(Vector a, Vector b) { return at_most(a, b); }
  static HWY_INLINE Vector max(Vector a, Vector b) { return at_least(a, b); }
  static HWY_INLINE Vector abs(Vector v) { return hn::Abs(v); }
  static HWY_INLINE Vector sqrt(Vector v) { return hn::Sqrt(v); }
  static HWY_INLINE Vector keep_if(hn::Mask<Tag> mask, Vector v) { return hn::IfThenElseZero(mask, v); }
  static HWY_INLINE Vector select(hn::Mask<Tag> mask, Vector yes, Vector no) { return hn::IfThenElse(mask, yes, no); }
  static HWY_INLINE Vector tanh(Vector v) { return select(hn::IsNaN(v), v, hn::Tanh(kTag, v)); }
  static HWY_INLINE Vector log1p(Vector v) { return hn::Log1p(kTag, v); }
  // Highway's exp is defined up to 104, past where it overflows, and its log on positive finite numbers.
  static HWY_INLINE Vector exp(Vector v) { return hn::IfThenElse(hn::IsNaN(v), v, hn::Exp(kTag, min(splat(100), v))); }
  static HWY_INLINE Vector log(Vector v) {
    const Vector otherwise = hn::IfThenElse(v == splat(0), splat(-__builtin_inff()), sqrt(v));
    return hn::IfThenElse(hn::And(v > splat(0), v < splat(__builtin_inff())), hn::Log(kTag, v), otherwise);
  }
};

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
