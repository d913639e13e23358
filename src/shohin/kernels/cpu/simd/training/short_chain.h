// Interprets a ShortChain on vectors that stay in registers.
#pragma once

#include <utility>

#include "shohin/kernels/cpu/simd/math.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

/// Where in a chain's tensors some vectors lie.
struct Site {
  Index channel;
  Index offset, step;
  Index lead;  // To the vectors to prefetch.
};

/// One reduction over a task's part of a channel.
struct Sums {
  Vector first, second, pivot;
  bool has_pivot;
};

template <Function F, int N>
HWY_INLINE void apply_step(const ShortChain::Step& step, const Site& site, Vector (&v)[N], Sums*& sums) {
  const Vector scale = splat(step.scale[site.channel]);
  const Vector shift = splat(step.shift[site.channel]);
  const auto for_each_operand = [&](auto visit) SHOHIN_INLINE {
    if (step.prefetches) {
      for_each_step<N>(step.data + site.offset + site.lead, site.step,
                       [](int, const float* at) SHOHIN_INLINE { __builtin_prefetch(at); });
    }
    for_each_step<N>(step.data + site.offset, site.step,
                     [&](int j, const float* at) SHOHIN_INLINE { visit(j, hn::MulAdd(load(at), scale, shift)); });
  };
  if constexpr (is_reduction(F)) {
    Vector first[2] = {sums->first, splat(0)};  // Two chains of additions halve the latency.
    Vector second[2] = {sums->second, splat(0)};
    const auto add = [&](int j, Vector term, Vector factor) SHOHIN_INLINE {
      first[j % 2] += term;
      second[j % 2] = hn::MulAdd(term, factor, second[j % 2]);
    };
    if constexpr (F == Function::moments) {
      if (HWY_UNLIKELY(!sums->has_pivot)) *sums = {first[0], second[0], splat(hn::GetLane(v[0])), true};
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) add(j, v[j] - sums->pivot, v[j] - sums->pivot);
    } else {
      for_each_operand([&](int j, Vector t) SHOHIN_INLINE { add(j, v[j], t); });
    }
    sums->first = first[0] + first[1];
    sums->second = second[0] + second[1];
    ++sums;
  } else if constexpr (F == Function::affine || is_unary(F)) {
    SHOHIN_UNROLL for (Vector& each : v) each = F == Function::affine
                                                    ? hn::MulAdd(each, scale, shift)
                                                    : evaluate<is_unary(F) ? F : Function::load, Math>(each, each);
  } else {
    for_each_operand([&](int j, Vector t) SHOHIN_INLINE { v[j] = evaluate<F, Math>(v[j], t); });
  }
}

/// Applies `step` if its function is in the list.
template <const auto& Functions, std::size_t I = 0, int N>
HWY_INLINE bool apply_among(const ShortChain::Step& step, const Site& site, Vector (&v)[N], Sums*& sums) {
  if constexpr (I == sizeof Functions / sizeof(Function)) {
    return false;
  } else {
    if (step.function != Functions[I]) return apply_among<Functions, I + 1>(step, site, v, sums);
    apply_step<Functions[I]>(step, site, v, sums);
    return true;
  }
}

template <int N>
HWY_INLINE void run_source(const ShortChain& chain, const Site& site, Vector (&v)[N]) {
  Sums* none = nullptr;
  SHOHIN_UNROLL for (Vector& each : v) each = splat(0);
  apply_step<Function::load>(chain.steps[0], site, v, none);
  for (int i = 1; i < chain.length; ++i) apply_among<ShortChain::kInSources>(chain.steps[i], site, v, none);
}

template <int N>
HWY_INLINE void run_sink(const ShortChain& chain, const Site& site, Vector (&v)[N], Sums* sums) {
  for (int i = 0; i < chain.length; ++i) {
    if (!apply_among<ShortChain::kOnlyInSinks>(chain.steps[i], site, v, sums))
      apply_among<ShortChain::kInSources>(chain.steps[i], site, v, sums);
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
