// Chains as loops of their own: one for each function, and one for each sequence that networks are full of.
// ChainRunner cuts any other chain into these.
#include <utility>

#include "shohin/kernels/cpu/simd/math.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

using enum Function;

constexpr int kBlock = 4;                 // Vectors in one turn of the loop.
constexpr Index kPrefetchDistance = 512;  // Floats: the latency of the last-level cache, at a chain's pace.

/// Functions of so many instructions that a block of them would gain nothing.
constexpr bool is_long(Function f) {
  return f == silu || f == sigmoid || f == softplus || f == exp || f == log || f == tanh || f == erf || f == silu_slope;
}

/// A term, along the runs of one channel.
struct Operand {
  const float *first, *at;
  Index moves;  // All ones, or zero for a term without data, which reads the same zeros again and again.
  Vector scale, shift;

  HWY_INLINE Operand(const Term& term, Index channel, Index offset) {
    alignas(64) static constexpr float kZeros[kBlock * kLanes] = {};
    first = at = term.data ? term.data + offset : kZeros;
    moves = term.data ? -1 : 0;
    scale = splat(term.scale ? term.scale[channel] : 1.0F);
    shift = splat(term.shift ? term.shift[term.scalar_shift ? 0 : channel] : 0.0F);
  }

  HWY_INLINE void seek(Index offset) { at = first + (offset & moves); }
  HWY_INLINE Vector read(int i) const { return hn::MulAdd(hn::LoadU(kTag, at + i * kLanes), scale, shift); }
  HWY_INLINE void prefetch(Index ahead, Index floats) const {
    SHOHIN_UNROLL for (Index i = 0; i < floats; i += kCacheLine) __builtin_prefetch(at + ahead + i);
  }
};

/// The stages of a chain, with their coefficients and sums in registers.
template <Function... Fs>
struct Stages {
  HWY_INLINE Stages(const Stage* /*stage*/, Partial* /*partial*/, Index /*channel*/, Index /*offset*/,
                    Vector /*first*/) {}
  template <class Visit>
  HWY_INLINE void for_each_operand(Visit /*visit*/) {}
  template <class Present>
  HWY_INLINE Vector apply(Vector v, int /*i*/, Present /*present*/) {
    return v;
  }
  HWY_INLINE void finish(Index /*count*/) const {}
};

template <Function F, Function... Rest>
struct Stages<F, Rest...> {
  static_assert(((Rest != moments) && ...), "the pivot is a sample of the chain's own input");

  Operand operand;
  Partial* partial;
  Vector sums[2][2] = {{splat(0), splat(0)}, {splat(0), splat(0)}};  // Two chains of additions halve the latency.
  Stages<Rest...> rest;

  /// `first` is the first vector that the chain will see.
  HWY_INLINE Stages(const Stage* stage, Partial* own, Index channel, Index offset, Vector first)
      : operand(stage->operand, channel, offset),
        partial(own),
        rest(stage + 1, own + is_reduction(F), channel, offset, first) {
    if constexpr (F == moments) {
      if (partial->count == 0) partial->pivot = hn::GetLane(first);
      operand.shift = splat(partial->pivot);
    }
  }

  template <class Visit>
  HWY_INLINE void for_each_operand(Visit visit) {
    if constexpr (!is_unary(F) && F != affine && F != moments) visit(operand);
    rest.for_each_operand(visit);
  }

  /// `present` zeroes the lanes that lie past the end.
  template <class Present>
  HWY_INLINE Vector apply(Vector v, int i, Present present) {
    if constexpr (is_reduction(F)) {
      const Vector term = present(F == moments ? v - operand.shift : v);
      sums[i % 2][0] += term;
      sums[i % 2][1] = hn::MulAdd(term, F == moments ? term : present(operand.read(i)), sums[i % 2][1]);
    } else if constexpr (F == affine) {
      v = hn::MulAdd(v, operand.scale, operand.shift);
    } else {
      v = evaluate<F, Math>(v, is_unary(F) ? v : operand.read(i));
    }
    return rest.apply(v, i, present);
  }

  HWY_INLINE void finish(Index count) const {
    if constexpr (is_reduction(F)) {
      partial->count += static_cast<float>(count);
      partial->first += total(sums[0][0] + sums[1][0]);
      partial->second += total(sums[0][1] + sums[1][1]);
    }
    rest.finish(count);
  }
};

template <Function... Fs>
HWY_INLINE void run_channel(const ChainCall& call, Index c) {
  constexpr Index kFloats = (is_long(Fs) || ...) ? kLanes : kBlock * kLanes;
  const Index channel = call.first_channel + c;
  Operand head(call.in, channel, c * call.in_pitch.channel);
  Stages<Fs...> stages(call.stages, call.partials + c * call.reductions, channel, call.offset + c * call.pitch.channel,
                       head.read(0));
  const Index distance = HWY_MIN(kPrefetchDistance, call.length);
  // To the next run. A lone one is taken to go on.
  const Index gap = call.rows > 1       ? call.pitch.row - call.length
                    : call.channels > 1 ? call.pitch.channel - call.length
                                        : 0;

  for (Index row = 0; row < call.rows; ++row) {
    float* const out = call.out ? call.out + c * call.out_pitch.channel + row * call.out_pitch.row : nullptr;
    const auto seek = [&](Index at) SHOHIN_INLINE {
      head.at = head.first + row * call.in_pitch.row + at;
      stages.for_each_operand([&](Operand& operand) SHOHIN_INLINE { operand.seek(row * call.pitch.row + at); });
    };
    Index at = 0;
    for (; at + kFloats <= call.length; at += kFloats) {
      seek(at);
      const Index ahead = at + distance < call.length ? distance : distance + gap;
      if (call.in_is_tensor) head.prefetch(ahead, kFloats);
      stages.for_each_operand([&](Operand& operand) SHOHIN_INLINE { operand.prefetch(ahead, kFloats); });
      Vector block[kFloats / kLanes];
      SHOHIN_UNROLL for (int i = 0; i < kFloats / kLanes; ++i) block[i] =
          stages.apply(head.read(i), i, [](Vector v) SHOHIN_INLINE { return v; });
      if (!call.out) continue;
      SHOHIN_UNROLL for (int i = 0; i < kFloats / kLanes; ++i) store(block[i], out + at + i * kLanes);
    }
    for (; at < call.length; at += kLanes) {
      seek(at);
      const Index count = HWY_MIN(kLanes, call.length - at);
      const Vector v = stages.apply(head.read(0), 0,
                                    [&](Vector x) SHOHIN_INLINE { return Math::keep_if(hn::FirstN(kTag, count), x); });
      if (call.out) store_first(v, out + at, count);
    }
  }
  stages.finish(call.rows * call.length);
}

template <Function... Fs>
void run_chain(const ChainCall& arguments) {
  const ChainCall call = arguments;  // A copy that no store can alias.
  for (Index c = 0; c < call.channels; ++c) run_channel<Fs...>(call, c);
}

template <Function... Fs>
constexpr ChainLoop kLoop{{Fs...}, sizeof...(Fs), run_chain<Fs...>};  // NOLINT(modernize-avoid-c-style-cast)

template <int... Each>
constexpr ChainLoop kSingleLoops[] = {kLoop<Function{Each}>..., kLoop<>};

// The sequences are the gradient of an activation with what follows it, and residual sums.
template <int... Each>
constexpr ChainLoop kLoops[] = {kLoop<relu_slope, add, correlate>,
                                kLoop<relu_slope, correlate>,
                                kLoop<relu6_slope, correlate>,
                                kLoop<relu_slope, add>,
                                kLoop<add, add, correlate>,
                                kLoop<add, correlate>,
                                kLoop<add, add>,
                                kLoop<add, relu>,
                                kLoop<relu, add>,
                                kLoop<Function{Each}>...,
                                kLoop<>};

}  // namespace

const ChainLoop* chain_loops() {
  return []<int... Each>(std::integer_sequence<int, Each...>) {
    if constexpr (kIsLastResort) {
      return kSingleLoops<Each...>;
    } else {
      return kLoops<Each...>;
    }
  }(std::make_integer_sequence<int, static_cast<int>(correlate) + 1>());
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
