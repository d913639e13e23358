// The loops of PointwiseStream.
#include "shohin/kernels/cpu/simd/lane_sums.h"
#include "shohin/kernels/cpu/simd/training/loops.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

using Call = PointwiseCall;

constexpr Index kPitch = (Call::kVectors + 1) * kLanes;

HWY_INLINE void pace(Pacer& pacer) {
  if (--pacer.countdown > 0) return;
  pacer.countdown = pacer.period;
  prefetch_piece(*pacer.next++ + pacer.offset);
}

/// Adds up `steps` outer products of Rows factors and kTileVectors vectors.
template <int Rows, class RowFactor, class ColumnFactor>
HWY_INLINE void accumulate(Vector* sums, Index steps, Pacer& pacer, RowFactor row, ColumnFactor column) {
  SHOHIN_UNROLL for (int i = 0; i < Rows * kTileVectors; ++i) sums[i] = splat(0);
  _Pragma("GCC unroll 1") for (Index step = 0; step < steps; ++step) {
    pace(pacer);
    Vector columns[kTileVectors];
    SHOHIN_UNROLL for (int j = 0; j < kTileVectors; ++j) columns[j] = column(step, j);
    SHOHIN_UNROLL for (int r = 0; r < Rows; ++r) {
      const Vector factor = row(step, r);
      SHOHIN_UNROLL for (int j = 0; j < kTileVectors; ++j) sums[j * Rows + r] =
          hn::MulAdd(factor, columns[j], sums[j * Rows + r]);
    }
  }
}

template <int Targets>
HWY_NOINLINE void run_targets(const Call& arguments) {
  constexpr int kSums = Targets * kTileVectors;
  const Call call = arguments;
  Pacer pacer = *call.pacer;
  Vector sums[kSums];
  for (Index k = 0; call.companions && k < call.depth; k += kTileVectors) {
    accumulate<Targets>(
        sums, Call::kVectors, pacer,
        [&](Index v, int r) SHOHIN_INLINE { return load(call.companions + r * call.companion_pitch + v * kLanes); },
        [&](Index v, int j) SHOHIN_INLINE { return load(call.sources + (k + j) * kPitch + v * kLanes); });
    float totals[kSums + kLanes];
    sum_each<kSums>(sums, totals);
    float* const to = call.totals + k / kTileVectors * Call::kTotals;
    SHOHIN_UNROLL for (Index i = 0; i < kSums; i += kLanes) store(load(to + i) + load(totals + i), to + i);
  }
  for (Index v = 0; call.weights[0] && v < Call::kVectors; v += kTileVectors) {
    accumulate<Targets>(
        sums, call.depth, pacer,
        [&](Index k, int r) SHOHIN_INLINE { return splat(call.weights[r / 2][k * call.width + r % 2]); },
        [&](Index k, int j) SHOHIN_INLINE { return load(call.sources + k * call.source_pitch + (v + j) * kLanes); });
    SHOHIN_UNROLL for (int i = 0; i < kSums; ++i)
        store(sums[i], call.results + i % Targets * call.result_pitch + (v + i / Targets) * kLanes);
  }
  *call.pacer = pacer;
}

}  // namespace

void stream_pointwise(const Call& call) {
  with_constant<Call::kMostTargets>(call.targets, [&](auto targets) { run_targets<targets()>(call); });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
