#include "shohin/kernels/cpu/simd/axis.h"

#include "shohin/kernels/cpu/simd/lane_sums.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

namespace {

/// N outer indices share the reading of each shuffle. `combine(result, input, weight)` starts from `neutral`.
template <int N, class Combine>
HWY_INLINE void shuffle_runs(const AxisCall& call, Index outer, Vector neutral, Combine combine) {
  const Index in_step = call.columns * call.inner;
  const Index out_step = call.rows * call.inner;
  const Shuffle* shuffle = call.shuffles;
  for (Index at = 0; at < out_step; at += kLanes) {
    Vector results[N];
    SHOHIN_UNROLL for (Vector& result : results) result = neutral;
    do {
      const auto indices = hn::SetTableIndices(kTag, shuffle->indices);
      const Vector weights = load(shuffle->weights);
      SHOHIN_UNROLL for (int i = 0; i < N; ++i) {
        const Vector v = hn::TableLookupLanes(load(call.in + (outer + i) * in_step + shuffle->from), indices);
        results[i] = combine(results[i], hn::IfThenElse(weights == splat(0), neutral, v), weights);
      }
    } while (!shuffle++->is_last);
    SHOHIN_UNROLL for (int i = 0; i < N; ++i) {
      store_first(results[i], call.out + (outer + i) * out_step + at, HWY_MIN(kLanes, out_step - at));
    }
  }
}

template <class Combine>
HWY_INLINE void shuffle_all(const AxisCall& call, float neutral, Combine combine) {
  constexpr int kAtOnce = 4;
  Index outer = 0;
  for (; outer + kAtOnce <= call.outer; outer += kAtOnce) shuffle_runs<kAtOnce>(call, outer, splat(neutral), combine);
  for (; outer < call.outer; ++outer) shuffle_runs<1>(call, outer, splat(neutral), combine);
}

/// The dot products of the dense row with the runs from `outer` on.
template <int N>
HWY_INLINE void dot_runs(const AxisCall& call, Index outer) {
  Vector sums[N];
  SHOHIN_UNROLL for (Vector& sum : sums) sum = splat(0);
  for (Index at = 0; at < call.columns; at += kLanes) {
    const auto inside = hn::FirstN(kTag, HWY_MIN(kLanes, call.columns - at));
    const Vector weights = load(call.dense_row + at);
    for_each_step<N>(call.in + outer * call.columns + at, call.columns, [&](int i, const float* run) SHOHIN_INLINE {
      sums[i] = hn::MulAdd(weights, hn::IfThenElseZero(inside, load(run)), sums[i]);
    });
  }
  float totals[N + kLanes];
  sum_each<N>(sums, totals);
  std::memcpy(call.out + outer, totals, N * sizeof(float));
}

void dot_all(const AxisCall& call) {
  constexpr int kAtOnce = 8;
  Index outer = 0;
  for (; outer + kAtOnce <= call.outer; outer += kAtOnce) dot_runs<kAtOnce>(call, outer);
  for (; outer < call.outer; ++outer) dot_runs<1>(call, outer);
}

}  // namespace

void weighted_sum(const AxisCall& arguments) {
  const AxisCall call = arguments;
  if (call.dense_row) return dot_all(call);
  if (call.shuffles)
    return shuffle_all(call, 0,
                       [](Vector sum, Vector v, Vector weight) SHOHIN_INLINE { return hn::MulAdd(weight, v, sum); });
  for_each_row_vector(call, [&](auto tag, const Entry* entry, const Entry* end, Index from, Index to) SHOHIN_INLINE {
    auto sum = hn::Zero(tag);
    for (; entry != end; ++entry) {
      sum = hn::MulAdd(hn::Set(tag, entry->weight), hn::LoadU(tag, call.in + from + entry->column * call.inner), sum);
    }
    hn::StoreU(sum, tag, call.out + to);
  });
}

void maximum(const AxisCall& arguments) {
  const AxisCall call = arguments;
  if (call.shuffles)
    return shuffle_all(call, -__builtin_inff(),
                       [](Vector best, Vector v, Vector) SHOHIN_INLINE { return larger_or_nan(best, v); });
  for_each_row_vector(call, [&](auto tag, const Entry* begin, const Entry* end, Index from, Index to) SHOHIN_INLINE {
    hn::StoreU(row_maximum(tag, begin, end, call.in + from, call.inner), tag, call.out + to);
  });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
