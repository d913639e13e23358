// Element-wise arithmetic, written once for every back end.
#pragma once

#include <cstdint>

namespace shohin::kernels {

using Index = std::int64_t;

/// What one stage of a chain does to the running value `v`, given its operand `t`.
enum class Function : std::uint8_t {
  // Of v alone.
  relu,
  relu6,
  silu,
  sigmoid,
  softplus,
  exp,
  log,
  sqrt,
  abs,
  // Of v and t.
  load,
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into,
  equal,
  // v times a function's slope at t.
  relu_slope,
  relu6_slope,
  silu_slope,
  abs_slope,
  // Stages with per-channel state, which each back end implements itself.
  affine,     // v * scale + shift.
  moments,    // Leaves v; its results are each channel's mean and biased variance.
  correlate,  // Leaves v; its results are each channel's sums of v and of v * t.
};

constexpr bool is_unary(Function f) { return f < Function::load; }
constexpr bool is_reduction(Function f) { return f >= Function::moments; }

/// Evaluates F. `Math` supplies the primitives for the value type V: a SIMD vector or a plain float.
template <Function F, class Math, class V>
[[gnu::always_inline]] inline V evaluate(V v, V t) {
  using enum Function;
  const V zero = Math::constant(0);
  const V one = Math::constant(1);
  // Constants come first in min and max, so that a NaN in v survives and a diverged run is noticed.
  if constexpr (F == relu) return Math::max(zero, v);
  if constexpr (F == relu6) return Math::min(Math::constant(6), Math::max(zero, v));
  if constexpr (F == silu) return v / (one + Math::exp(zero - v));
  if constexpr (F == sigmoid) return one / (one + Math::exp(zero - v));
  if constexpr (F == softplus) return Math::max(zero, v) + Math::log1p(Math::exp(zero - Math::abs(v)));
  if constexpr (F == exp) return Math::exp(v);
  if constexpr (F == log) return Math::log(v);
  if constexpr (F == sqrt) return Math::sqrt(v);
  if constexpr (F == abs) return Math::abs(v);
  if constexpr (F == load) return t;
  if constexpr (F == add) return v + t;
  if constexpr (F == subtract) return v - t;
  if constexpr (F == subtract_from) return t - v;
  if constexpr (F == multiply) return v * t;
  if constexpr (F == divide) return v / t;
  if constexpr (F == divide_into) return t / v;
  if constexpr (F == equal) return Math::keep_if(v == t, one);
  if constexpr (F == relu_slope) return Math::keep_if(t > zero, v);
  if constexpr (F == relu6_slope) return Math::keep_if(t < Math::constant(6), Math::keep_if(t > zero, v));
  if constexpr (F == abs_slope) return Math::keep_if(t > zero, v) - Math::keep_if(t < zero, v);
  if constexpr (F == silu_slope) {
    const V s = evaluate<sigmoid, Math>(t, t);
    return v * s * (one + t * (one - s));
  }
}

}  // namespace shohin::kernels
