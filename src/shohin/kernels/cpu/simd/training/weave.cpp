// Fills the lanes that a batch leaves empty with further channels, and takes those apart again.
#include "shohin/kernels/cpu/simd/training/loops.h"
#include "shohin/kernels/cpu/simd/transpose.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

/// One square: a vector of each of `channels`, and the cells for its first `floats`.
template <int Ways, bool Weaves>
HWY_INLINE void move_square(const float* from, float* to, Index pitch, Index channels, Index floats) {
  const Index cells = floats / (kLanes / Ways);
  Vector square[Ways];
  for_each_step<Ways>(from, Weaves ? pitch : kLanes, [&](int i, const float* at) SHOHIN_INLINE {
    square[i] = i < (Weaves ? channels : cells) ? load(at) : splat(0);
  });
  transpose_square<Ways>(square);
  for_each_step<Ways>(to, Weaves ? kLanes : pitch, [&](int i, float* at) SHOHIN_INLINE {
    if (i >= (Weaves ? cells : channels)) return;
    Weaves || floats == kLanes ? store(square[i], at) : store_first(square[i], at, floats);
  });
}

template <bool Weaves, int Ways = kLanes>
void move_squares(const WeaveCall& arguments) {
  if constexpr (Ways > 1) {
    if (arguments.ways < Ways) return move_squares<Weaves, Ways / 2>(arguments);
  }
  const WeaveCall call = arguments;
  for (Index c = 0; c < call.channels; c += Ways) {
    const Index plain = c * call.channel_pitch;
    const Index woven = c / Ways * call.bundle_pitch;
    const auto move = [&](Index at, Index channels, Index floats) SHOHIN_INLINE {
      move_square<Ways, Weaves>(call.from + (Weaves ? plain + at : woven + at * Ways),
                                call.to + (Weaves ? woven + at * Ways : plain + at), call.channel_pitch, channels,
                                floats);
    };
    Index at = 0;
    for (; c + Ways <= call.channels && at + kLanes <= call.length; at += kLanes) move(at, Ways, kLanes);
    for (; at < call.length; at += kLanes) move(at, call.channels - c, HWY_MIN(kLanes, call.length - at));
  }
}

}  // namespace

void weave(const WeaveCall& call) { move_squares<true>(call); }
void unweave(const WeaveCall& call) { move_squares<false>(call); }

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
