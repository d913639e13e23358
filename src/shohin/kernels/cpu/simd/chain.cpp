// The chain interpreter. A block of vectors stays in registers while every stage visits it, so any chain is
// one pass over memory, and one jump per stage is spread over the whole block.
#include "shohin/kernels/cpu/simd/vector.h"
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr int kBlock = 8;  // Half of the fewest registers. The rest hold operands and sums.

constexpr Index kPrefetchDistance = 512;  // Floats: the latency of the last-level cache, at a chain's pace.

struct Math {
  static HWY_INLINE Vector constant(float x) { return splat(x); }
  static HWY_INLINE Vector min(Vector a, Vector b) { return hn::Min(a, b); }
  static HWY_INLINE Vector max(Vector a, Vector b) { return hn::Max(a, b); }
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

/// Functions of many instructions and constants. Inlined, they would make the compiler keep the block in memory on
/// every path.
constexpr bool is_long(Function f) {
  using enum Function;
  return f == silu || f == sigmoid || f == softplus || f == exp || f == log || f == tanh || f == erf || f == silu_slope;
}

template <Function F>
HWY_NOINLINE void evaluate_each(Vector* v, const Vector* t, int count) {
  _Pragma("GCC unroll 1") for (int i = 0; i < count; ++i) v[i] = evaluate<F, Math>(v[i], t[i]);
}

/// Where a block lies, and the state of its channel's reductions.
struct Cursor {
  Index channel;
  Index offset;
  Index ahead;  // From there to what should be prefetched.
  const float* in;
  float* out;
  Partial* partials;
  Vector sums[kMaxReductions][2];
};

/// N vectors. A ragged block is one vector, of which `count` lanes exist.
template <int N, bool Ragged>
struct Block {
  Vector v[N];
  Index count;

  HWY_INLINE Vector read(const float* p, int i) const { return Ragged ? load_first(p, count) : load(p + i * kLanes); }
  HWY_INLINE Vector present(Vector x) const { return Ragged ? Math::keep_if(hn::FirstN(kTag, count), x) : x; }

  static HWY_INLINE Vector scale_of(const Term& term, const Cursor& at) {
    return splat(term.scale ? term.scale[at.channel] : 1.0F);
  }
  static HWY_INLINE Vector shift_of(const Term& term, const Cursor& at) {
    return splat(term.shift ? term.shift[term.scalar_shift ? 0 : at.channel] : 0.0F);
  }

  /// Calls `use(i, t)` with the operand's value beside each vector.
  template <class Use>
  HWY_INLINE void with_operand(const Term& term, const Cursor& at, Use use) {
    alignas(64) static constexpr float kZeros[N * kLanes] = {};
    const float* data = term.data ? term.data + at.offset : kZeros;
    const Vector scale = scale_of(term, at);
    const Vector shift = shift_of(term, at);
    if constexpr (N == kBlock) {
      SHOHIN_UNROLL for (Index i = 0; i < N * kLanes; i += kCacheLine) __builtin_prefetch(data + at.ahead + i);
    }
    SHOHIN_UNROLL for (int i = 0; i < N; ++i) use(i, hn::MulAdd(read(data, i), scale, shift));
  }

  template <Function F>
  HWY_INLINE void apply(const Term& term, const Cursor& at) {
    if constexpr (is_long(F)) {
      Vector values[N];
      Vector operands[N];
      SHOHIN_UNROLL for (int i = 0; i < N; ++i) values[i] = v[i];
      if constexpr (!is_unary(F)) with_operand(term, at, [&](int i, Vector t) SHOHIN_INLINE { operands[i] = t; });
      evaluate_each<F>(values, is_unary(F) ? values : operands, N);
      SHOHIN_UNROLL for (int i = 0; i < N; ++i) v[i] = values[i];
    } else if constexpr (is_unary(F)) {
      SHOHIN_UNROLL for (Vector& x : v) x = evaluate<F, Math>(x, x);
    } else {
      with_operand(term, at, [&](int i, Vector t) SHOHIN_INLINE { v[i] = evaluate<F, Math>(v[i], t); });
    }
  }

  HWY_INLINE void affine(const Term& term, const Cursor& at) {
    const Vector scale = scale_of(term, at);
    const Vector shift = shift_of(term, at);
    SHOHIN_UNROLL for (Vector& x : v) x = hn::MulAdd(x, scale, shift);
  }

  // Two chains of additions per sum halve the latency.
  struct Sums {
    Vector first[2] = {splat(0), splat(0)};
    Vector second[2] = {splat(0), splat(0)};

    HWY_INLINE void add(int i, Vector a, Vector b) {
      first[i % 2] += a;
      second[i % 2] = hn::MulAdd(a, b, second[i % 2]);
    }
    HWY_INLINE void flush(Vector* sums) const {
      sums[0] += first[0] + first[1];
      sums[1] += second[0] + second[1];
    }
  };

  HWY_INLINE void moments(Partial& partial, Vector* totals) {
    if (partial.count == 0) partial.pivot = hn::GetLane(v[0]);
    partial.count += Ragged ? count : N * kLanes;
    const Vector pivot = splat(partial.pivot);
    Sums sums;
    SHOHIN_UNROLL for (int i = 0; i < N; ++i) sums.add(i, present(v[i] - pivot), present(v[i] - pivot));
    sums.flush(totals);
  }

  HWY_INLINE void correlate(const Term& term, const Cursor& at, Vector* totals) {
    Sums sums;
    with_operand(term, at, [&](int i, Vector t) SHOHIN_INLINE { sums.add(i, present(v[i]), t); });
    sums.flush(totals);
  }

  HWY_INLINE void run(const ChainCall& call, Cursor& at) {
    const Stage* stage = call.stages;
    if (call.in) {
      SHOHIN_UNROLL for (int i = 0; i < N; ++i) v[i] = read(at.in, i);
    } else {
      with_operand(stage++->operand, at, [&](int i, Vector t) SHOHIN_INLINE { v[i] = t; });
    }
    for (int reduction = 0; stage != call.stages + call.stage_count; ++stage) {
      using enum Function;
      const Term& term = stage->operand;
      switch (stage->function) {
          // clang-format off
        case relu: apply<relu>(term, at); break;
        case relu6: apply<relu6>(term, at); break;
        case silu: apply<silu>(term, at); break;
        case sigmoid: apply<sigmoid>(term, at); break;
        case softplus: apply<softplus>(term, at); break;
        case exp: apply<exp>(term, at); break;
        case log: apply<log>(term, at); break;
        case sqrt: apply<sqrt>(term, at); break;
        case abs: apply<abs>(term, at); break;
        case tanh: apply<tanh>(term, at); break;
        case erf: apply<erf>(term, at); break;
        case load: apply<load>(term, at); break;
        case add: apply<add>(term, at); break;
        case subtract: apply<subtract>(term, at); break;
        case subtract_from: apply<subtract_from>(term, at); break;
        case multiply: apply<multiply>(term, at); break;
        case divide: apply<divide>(term, at); break;
        case divide_into: apply<divide_into>(term, at); break;
        case equal: apply<equal>(term, at); break;
        case maximum: apply<maximum>(term, at); break;
        case minimum: apply<minimum>(term, at); break;
        case relu_slope: apply<relu_slope>(term, at); break;
        case relu6_slope: apply<relu6_slope>(term, at); break;
        case silu_slope: apply<silu_slope>(term, at); break;
        case abs_slope: apply<abs_slope>(term, at); break;
        case affine: this->affine(term, at); break;
        case moments: this->moments(at.partials[reduction], at.sums[reduction]); ++reduction; break;
        case correlate: this->correlate(term, at, at.sums[reduction++]); break;
          // clang-format on
      }
    }
    if (!call.out) return;
    if constexpr (Ragged) {
      store_first(v[0], at.out, count);
    } else {
      SHOHIN_UNROLL for (int i = 0; i < N; ++i) store(v[i], at.out + i * kLanes);
    }
  }
};

/// Runs as many blocks as fit in `left` elements, and returns what remains.
template <int N, bool Ragged = false>
HWY_INLINE Index run_blocks(const ChainCall& call, Cursor& at, Index left) {
  const Index distance = HWY_MIN(kPrefetchDistance, call.length);
  const Index gap = (call.rows > 1 ? call.pitch.row : call.pitch.channel) - call.length;  // To the next run.
  while (left >= (Ragged ? 1 : N * kLanes)) {
    Block<N, Ragged> block;
    block.count = HWY_MIN(left, N * kLanes);
    at.ahead = left > distance ? distance : distance + gap;
    block.run(call, at);
    at.offset += block.count;
    if (at.in) at.in += block.count;
    if (at.out) at.out += block.count;
    left -= block.count;
  }
  return left;
}

}  // namespace

void chain(const ChainCall& arguments) {
  const ChainCall call = arguments;  // A copy that no store can alias.
  for (Index c = 0; c < call.channels; ++c) {
    Cursor at;
    at.channel = call.first_channel + c;
    at.partials = call.partials + c * call.reductions;
    SHOHIN_UNROLL for (auto& sums : at.sums) sums[0] = sums[1] = splat(0);
    for (Index row = 0; row < call.rows; ++row) {
      at.offset = call.offset + c * call.pitch.channel + row * call.pitch.row;
      at.in = call.in ? call.in + c * call.in_pitch.channel + row * call.in_pitch.row : nullptr;
      at.out = call.out ? call.out + c * call.out_pitch.channel + row * call.out_pitch.row : nullptr;
      Index left = run_blocks<kBlock>(call, at, call.length);
      left = run_blocks<4>(call, at, left);
      run_blocks<1, true>(call, at, left);
    }
    for (int r = 0; r < call.reductions; ++r) {
      at.partials[r].first += total(at.sums[r][0]);
      at.partials[r].second += total(at.sums[r][1]);
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
