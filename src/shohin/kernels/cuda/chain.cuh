// Chains on the GPU. A chain travels in its kernel's arguments, and each thread interprets it on a whole patch in
// registers. All threads take the same branches, and a patch shares their cost, so no kernel is a template on a chain.
#pragma once

#include <cmath>

#include "shohin/kernels/cuda/patch.cuh"

namespace shohin::kernels::cuda {

struct FlatStage {
  const float *data, *scale, *shift;
  unsigned shift_step;  // From one channel to the next: 0 for a scalar.
  Function function;

  static FlatStage of(const Stage& s) {
    return {s.operand.data, s.operand.scale, s.operand.shift, s.operand.scalar_shift ? 0U : 1U, s.function};
  }
};

template <int kCapacity>
struct FlatChain {
  int length = 0;
  FlatStage stages[kCapacity] = {};

  FlatChain() = default;
  explicit FlatChain(std::span<const Stage> chain) {
    if (chain.size() > kCapacity) throw std::length_error("cuda: a chain has too many stages");
    for (const Stage& stage : chain) stages[length++] = FlatStage::of(stage);
  }
};

inline bool is_aligned(const float* p) { return reinterpret_cast<std::uintptr_t>(p) % sizeof(Four) == 0; }

inline bool is_aligned(const std::vector<Stage>& stages) {
  bool all = true;
  for (const Stage& stage : stages) all = all && is_aligned(stage.operand.data);
  return all;
}

inline bool is_aligned(const Sink& sink) { return is_aligned(sink.stages) && is_aligned(sink.data); }

/// The primitives that kernels/function.h needs, on floats.
struct Math {
  SHOHIN_ON_ANY_DEVICE static float constant(float x) { return x; }
  SHOHIN_ON_ANY_DEVICE static float min(float a, float b) { return a < b ? a : b; }
  SHOHIN_ON_ANY_DEVICE static float max(float a, float b) { return a > b ? a : b; }
  SHOHIN_ON_ANY_DEVICE static float keep_if(bool condition, float v) { return condition ? v : 0; }
  SHOHIN_ON_ANY_DEVICE static float select(bool condition, float yes, float no) { return condition ? yes : no; }
  SHOHIN_ON_ANY_DEVICE static float abs(float v) { return std::abs(v); }
  SHOHIN_ON_ANY_DEVICE static float sqrt(float v) { return std::sqrt(v); }
  SHOHIN_ON_ANY_DEVICE static float exp(float v) { return std::exp(v); }
  SHOHIN_ON_ANY_DEVICE static float log(float v) { return std::log(v); }
  SHOHIN_ON_ANY_DEVICE static float log1p(float v) { return std::log1p(v); }
  SHOHIN_ON_ANY_DEVICE static float tanh(float v) { return std::tanh(v); }
};

/// Returns whether `function` is F, and applies it if so.
template <Function F, class Values>
SHOHIN_DEVICE bool apply_if(Function function, Values& v, const Values& t) {
  if (function != F) return false;
  Values::for_each([&](int r, int q, int e) { v(r, q, e) = evaluate<F, Math>(v(r, q, e), t(r, q, e)); });
  return true;
}

template <int... kFunctions>
SHOHIN_DEVICE void apply_among(Function f, Patch<1, 1>& v, const Patch<1, 1>& t,
                               std::integer_sequence<int, kFunctions...> /*all*/) {
  (apply_if<static_cast<Function>(kFunctions)>(f, v, t) || ...);
}

SHOHIN_DEVICE void apply(Function f, Patch<1, 1>& v, const Patch<1, 1>& t) {
  apply_among(f, v, t, std::make_integer_sequence<int, static_cast<int>(Function::affine)>());
}

inline __device__ __noinline__ Four apply_out_of_line(Function f, Four v, Four t) {
  Patch<1, 1> patch{{{v}}};
  apply(f, patch, {{{t}}});
  return patch.quads[0][0];
}

/// On a larger patch only the functions of an instruction or two are inlined. The others would swamp the instruction
/// cache, and share a call.
template <int kRows, int kQuads>
SHOHIN_DEVICE void apply(Function f, Patch<kRows, kQuads>& v, const Patch<kRows, kQuads>& t) {
  using enum Function;
  if (apply_if<load>(f, v, t) || apply_if<add>(f, v, t) || apply_if<relu>(f, v, t) || apply_if<relu6>(f, v, t) ||
      apply_if<relu_slope>(f, v, t) || apply_if<relu6_slope>(f, v, t) || apply_if<multiply>(f, v, t)) {
    return;
  }
  SHOHIN_UNROLL for (int r = 0; r < kRows; ++r) {
    SHOHIN_UNROLL for (int q = 0; q < kQuads; ++q) v.quads[r][q] = apply_out_of_line(f, v.quads[r][q], t.quads[r][q]);
  }
}

/// A stage's term as it comes from memory. Nothing waits for the loads until `value` is called.
template <class Region>
struct Operand {
  typename Region::Values data;
  float scale[Region::kRows], shift[Region::kRows];

  SHOHIN_DEVICE void fetch(const FlatStage& stage, const Region& region) {
    data = stage.data ? region.load(stage.data) : typename Region::Values{};
    SHOHIN_UNROLL for (int r = 0; r < Region::kRows; ++r) {
      scale[r] = stage.scale ? stage.scale[region.channel_of(r)] : 1;
      shift[r] = stage.shift ? stage.shift[region.channel_of(r) * stage.shift_step] : 0;
    }
  }

  SHOHIN_DEVICE auto value() const {
    auto t = data;
    t.for_each([&](int r, int q, int e) { t(r, q, e) = t(r, q, e) * scale[r] + shift[r]; });
    return t;
  }
};

/// Takes `v` through a chain. A reduction calls `reduce(function, t)`.
template <class Chain, class Region, class Reduce>
SHOHIN_DEVICE void interpret(const Chain& chain, const Region& region, typename Region::Values& v, Reduce reduce) {
  for (int i = 0; i < chain.length; ++i) {
    const Function function = chain.stages[i].function;
    Operand<Region> operand;
    operand.fetch(chain.stages[i], region);
    if (function == Function::affine) operand.data = v;
    if (is_reduction(function)) {
      reduce(function, operand.value());
    } else {
      apply(function == Function::affine ? Function::load : function, v, operand.value());
    }
  }
}

}  // namespace shohin::kernels::cuda
