// Element-wise arithmetic, written once for every back end.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define SHOHIN_ON_ANY_DEVICE __host__ __device__ __forceinline__
#else
#define SHOHIN_ON_ANY_DEVICE [[gnu::always_inline]] inline
#endif

namespace shohin::kernels {

using Index = std::int64_t;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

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
  tanh,
  erf,
  // Of v and t.
  load,
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into,
  equal,
  maximum,
  minimum,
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

/// Formula 7.1.26 of Abramowitz and Stegun, whose error is under 1.5e-7. Near zero that would be a large share of the
/// result, so the Taylor series takes over.
template <class Math, class V>
SHOHIN_ON_ANY_DEVICE V error_function(V v) {
  constexpr auto c = Math::constant;
  const V size = Math::abs(v);
  const V square = v * v;
  const V t = c(1) / (c(1) + c(0.3275911F) * size);
  const V tail = c(1.421413741F) + t * (c(-1.453152027F) + t * c(1.061405429F));
  const V far = c(1) - t * (c(0.254829592F) + t * (c(-0.284496736F) + t * tail)) * Math::exp(c(0) - square);
  const V near = v * (c(1.128379167F) + square * (c(-0.376126389F) + square * c(0.112837917F)));
  return Math::select(size < c(0.125F), near, Math::select(v < c(0), c(0) - far, far));
}

/// Evaluates F. `Math` supplies the primitives for the value type V: a SIMD vector or a plain float.
template <Function F, class Math, class V>
SHOHIN_ON_ANY_DEVICE V evaluate(V v, V t) {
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
  if constexpr (F == tanh) return Math::tanh(v);
  if constexpr (F == erf) return error_function<Math>(v);
  if constexpr (F == load) return t;
  if constexpr (F == add) return v + t;
  if constexpr (F == subtract) return v - t;
  if constexpr (F == subtract_from) return t - v;
  if constexpr (F == multiply) return v * t;
  if constexpr (F == divide) return v / t;
  if constexpr (F == divide_into) return t / v;
  if constexpr (F == equal) return Math::keep_if(v == t, one);
  if constexpr (F == maximum) return Math::max(t, v);
  if constexpr (F == minimum) return Math::min(t, v);
  if constexpr (F == relu_slope) return Math::keep_if(t > zero, v);
  if constexpr (F == relu6_slope) return Math::keep_if(t < Math::constant(6), Math::keep_if(t > zero, v));
  if constexpr (F == abs_slope) return Math::keep_if(t > zero, v) - Math::keep_if(t < zero, v);
  if constexpr (F == silu_slope) {
    const V s = evaluate<sigmoid, Math>(t, t);
    return v * s * (one + t * (one - s));
  }
}

}  // namespace shohin::kernels
