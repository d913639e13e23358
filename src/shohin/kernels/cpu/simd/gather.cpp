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

/// What an inlet does.
enum class Work : std::uint8_t { none, lower_bound, all };

template <int N, Work W, class Read>
HWY_INLINE void move_channels(const GatherCall& call, Index first, Read read) {
  const Inlet& inlet = call.from;
  Vector scales[N];
  Vector shifts[N];
  SHOHIN_UNROLL for (int c = 0; c < N; ++c) {
    scales[c] = splat(W == Work::all && inlet.scale ? inlet.scale[first + c] : 1.0F);
    shifts[c] = splat(W == Work::all && inlet.shift ? inlet.shift[first + c] : 0.0F);
  }
  const Vector low = splat(inlet.clamp.low);
  const Vector high = splat(inlet.clamp.high);
  const Vector padding = splat(W == Work::none ? *call.padding : 0);
  for (const Move* move = call.moves; move != call.moves + call.count; ++move) {
    const auto kept = mask_of(move->lanes);
    const float* const from = inlet.data + first * call.from_pitch + move->from;
    float* const to = call.to + first * call.to_pitch + move->to;
    SHOHIN_UNROLL for (int c = 0; c < N; ++c) {
      Vector v = read(from + c * call.from_pitch);
      if constexpr (W == Work::all) v = at_most(high, hn::MulAdd(v, scales[c], shifts[c]));
      store(W == Work::none ? hn::IfThenElse(kept, v, padding) : hn::IfThenElseZero(kept, at_least(low, v)),
            to + c * call.to_pitch);
    }
  }
}

template <Work W, class Read>
HWY_NOINLINE void move_all(const GatherCall& arguments, Read read) {
  const GatherCall call = arguments;
  Index c = 0;
  for (; c + kChannelsAtOnce <= call.channels; c += kChannelsAtOnce) move_channels<kChannelsAtOnce, W>(call, c, read);
  for (; c < call.channels; ++c) move_channels<1, W>(call, c, read);
}

/// Every `Step`th cell, given the order that moves a vector's even cells into its lower half.
template <int Step, class Order>
HWY_INLINE Vector load_every_cell(const float* p, Order evens) {
  if constexpr (Step == 1) {
    return load(p);
  } else {
    const auto half = [&](const float* from)
                          SHOHIN_INLINE { return hn::TableLookupLanes(load_every_cell<Step / 2>(from, evens), evens); };
    return hn::ConcatLowerLower(kTag, half(p + Step / 2 * kLanes), half(p));
  }
}

/// The order in which lane i takes the same lane of cell `cell_of(i / cell)`.
template <class CellOf>
HWY_INLINE auto order_of_cells(Index cell, CellOf cell_of) {
  const int bits = __builtin_ctzll(cell);
  std::int32_t lanes[kLanes];
  for (int i = 0; i < kLanes; ++i) lanes[i] = ((cell_of(i >> bits) << bits) + (i & (cell - 1))) % kLanes;
  return hn::SetTableIndices(kTag, lanes);
}

template <class Read>
void move_through_inlet(const GatherCall& call, Read read) {
  if (call.padding) return move_all<Work::none>(call, read);
  const bool full = call.from.scale || call.from.shift || call.from.clamp.bounds == 2;
  full ? move_all<Work::all>(call, read) : move_all<Work::lower_bound>(call, read);
}

template <int Step>
void take_every(const GatherCall& call) {
  if (Step == 1 || call.spacing.cell == 1)
    return move_through_inlet(call, [](const float* p) SHOHIN_INLINE { return load_every<Step>(p); });
  if constexpr (Step > 1) {
    const auto evens = order_of_cells(call.spacing.cell, [](Index i) { return 2 * i; });
    move_through_inlet(call, [evens](const float* p) SHOHIN_INLINE { return load_every_cell<Step>(p, evens); });
  }
}

template <int Ways>
void weave(const GatherCall& call) {
  const Index part = kLanes / Ways / call.spacing.cell;
  const auto order = order_of_cells(call.spacing.cell, [&](Index i) { return i % Ways * part + i / Ways; });
  move_all<Work::lower_bound>(call, [order, pitch = call.spacing.pitch](const float* p) SHOHIN_INLINE {
    return hn::TableLookupLanes(load_parts<Ways>(kTag, p, pitch), order);
  });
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
