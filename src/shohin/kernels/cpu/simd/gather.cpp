// Runs a list of moves on several channels at once, which share the cost of reading it.
#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr int kChannelsAtOnce = 4;

/// Equal parts of `Ways` runs, one after the other.
template <int Ways, class D>
HWY_INLINE hn::Vec<D> load_parts(D tag, const float* p, Index pitch) {
  if constexpr (Ways == 1) {
    return hn::LoadU(tag, p);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_parts<Ways / 2>(half, p + Ways / 2 * pitch, pitch),
                       load_parts<Ways / 2>(half, p, pitch));
  }
}

/// Without `Full`, the inlet has only a lower bound.
template <int N, bool Full, class Read>
HWY_INLINE void move_channels(const GatherCall& call, Index first, Read read) {
  const Inlet& inlet = call.from;
  Vector scales[N];
  Vector shifts[N];
  SHOHIN_UNROLL for (int c = 0; c < N; ++c) {
    scales[c] = splat(Full && inlet.scale ? inlet.scale[first + c] : 1.0F);
    shifts[c] = splat(Full && inlet.shift ? inlet.shift[first + c] : 0.0F);
  }
  const Vector low = splat(inlet.clamp.low);
  const Vector high = splat(inlet.clamp.high);
  for (const Move* move = call.moves; move != call.moves + call.count; ++move) {
    const auto kept = mask_of(*move);
    const float* const from = inlet.data + first * call.from_pitch + move->from;
    float* const to = call.to + first * call.to_pitch + move->to;
    SHOHIN_UNROLL for (int c = 0; c < N; ++c) {
      Vector v = read(from + c * call.from_pitch);
      if constexpr (Full) v = hn::Min(high, hn::MulAdd(v, scales[c], shifts[c]));
      store(hn::IfThenElseZero(kept, hn::Max(low, v)), to + c * call.to_pitch);
    }
  }
}

template <bool Full, class Read>
HWY_NOINLINE void move_all(const GatherCall& arguments, Read read) {
  const GatherCall call = arguments;
  Index c = 0;
  for (; c + kChannelsAtOnce <= call.channels; c += kChannelsAtOnce)
    move_channels<kChannelsAtOnce, Full>(call, c, read);
  for (; c < call.channels; ++c) move_channels<1, Full>(call, c, read);
}

template <int Step>
void take_every(const GatherCall& call) {
  const auto read = [](const float* p) SHOHIN_INLINE { return load_every<Step>(p); };
  const bool full = call.from.scale || call.from.shift || call.from.clamp.bounds == 2;
  full ? move_all<true>(call, read) : move_all<false>(call, read);
}

template <int Ways>
void weave(const GatherCall& call) {
  std::int32_t order[kLanes];
  for (int i = 0; i < kLanes; ++i) order[i] = i % Ways * (kLanes / Ways) + i / Ways;
  move_all<false>(call, [indices = hn::SetTableIndices(kTag, order), pitch = call.spacing.pitch](const float* p)
                            SHOHIN_INLINE { return hn::TableLookupLanes(load_parts<Ways>(kTag, p, pitch), indices); });
}

}  // namespace

void gather(const GatherCall& call) {
  if (call.spacing.ways == 2) return weave<2>(call);
  if (call.spacing.ways == 4) return weave<4>(call);
  if (call.spacing.step == 2) return take_every<2>(call);
  if (call.spacing.step == 4) return take_every<4>(call);
  take_every<1>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
