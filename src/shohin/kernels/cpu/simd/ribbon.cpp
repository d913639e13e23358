// The loops of RibbonConvolution.
#include <utility>

#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

using Neighbours = RibbonCall::Neighbours;

/// A vector's worth of `low` and then `high`, from lane `First` on.
template <int First, int... Lane>
HWY_INLINE Vector window(Vector low, Vector high, std::integer_sequence<int, Lane...> /*lanes*/) {
  return Vector{__builtin_shufflevector(low.raw, high.raw, (First + Lane)...)};
}

/// What the sources in each lane add to the target on their right, to their own, and to the one on their left.
struct Sums {
  Vector rightwards, own, leftwards;
};

template <bool Floors>
class Channel {
 public:
  HWY_INLINE Channel(const RibbonCall& call, Index c)
      : sources_(call.from.data + c * call.size),
        width_(call.width),
        shift_(call.to.shift ? splat(call.to.shift[c]) : splat(0)) {
    SHOHIN_UNROLL for (int i = 0; i < 9; ++i) weights_[i / 3][i % 3] = splat(call.weights[c * 9 + i]);
  }

  HWY_INLINE Sums sums_at(Index v, const Neighbours& has) const {
    const float* const at = sources_ + v * kLanes;
    Vector rows[] = {hn::MaskedLoad(mask_of(has.above), kTag, at - width_), load(at),
                     hn::MaskedLoad(mask_of(has.below), kTag, at + width_)};
    SHOHIN_UNROLL for (Vector& row : rows) row = in_register(Floors ? at_least(splat(0), row) : row);
    const auto column = [&](int x, Vector middle) SHOHIN_INLINE {
      return hn::MulAdd(weights_[2][x], rows[2], hn::MulAdd(weights_[0][x], rows[0], middle));
    };
    return {column(0, weights_[1][0] * rows[1]), column(1, hn::MulAdd(weights_[1][1], rows[1], shift_)),
            column(2, weights_[1][2] * rows[1])};
  }

 private:
  const float* sources_;
  Index width_;
  Vector shift_, weights_[3][3];
};

/// Adds what a vector's targets get from the side, in part from the vectors `before` and `behind` it.
HWY_INLINE Vector total_of(const Sums& sums, Vector before, Vector behind, const Neighbours& has) {
  constexpr auto kAll = std::make_integer_sequence<int, kLanes>();
  const Vector sum =
      hn::IfThenElse(mask_of(has.left), sums.own + window<kLanes - 1>(before, sums.rightwards, kAll), sums.own);
  return hn::IfThenElse(mask_of(has.right), sum + window<1>(sums.leftwards, behind, kAll), sum);
}

HWY_INLINE void write(const RibbonCall& call, Vector sum, Index at, Index lanes, Index lead) {
  prefetch_to_write(call.to.data + at + lead);
  write_sums(call.to, lanes, [&](auto visit) SHOHIN_INLINE { visit(sum, at); });
}

HWY_INLINE Index lead_at(const RibbonCall& call, Index c) {
  return HWY_MIN(call.lead, call.last_channel - 1 - c) * call.size;
}

/// Maps that fit one vector.
template <bool Floors>
HWY_NOINLINE void run_short(const RibbonCall& arguments) {
  const RibbonCall call = arguments;
  const Neighbours has = *call.neighbours;
  for (Index c = call.first_channel; c < call.last_channel; ++c) {
    const Sums sums = Channel<Floors>(call, c).sums_at(0, has);
    write(call, total_of(sums, sums.rightwards, sums.leftwards, has), c * call.size, call.size, lead_at(call, c));
  }
}

template <bool Floors>
HWY_NOINLINE void run_long(const RibbonCall& arguments) {
  const RibbonCall call = arguments;
  const Neighbours* const has = call.neighbours;
  const Index first = call.first_vector;
  const Index last = call.last_vector - 1;
  const bool starts_in_row = (has[first].left & 1) != 0;
  const bool ends_in_row = has[last].right >> (kLanes - 1) != 0;
  for (Index c = call.first_channel; c < call.last_channel; ++c) {
    const Channel<Floors> channel(call, c);
    const Index lead = lead_at(call, c);
    Vector before = starts_in_row ? channel.sums_at(first - 1, has[first - 1]).rightwards : splat(0);
    Sums sums = channel.sums_at(first, has[first]);
    for (Index v = first; v < last; ++v) {
      const Sums next = channel.sums_at(v + 1, has[v + 1]);
      write(call, total_of(sums, before, next.leftwards, has[v]), c * call.size + v * kLanes, kLanes, lead);
      before = sums.rightwards;
      sums = next;
    }
    const Vector behind = ends_in_row ? channel.sums_at(last + 1, has[last + 1]).leftwards : splat(0);
    write(call, total_of(sums, before, behind, has[last]), c * call.size + last * kLanes,
          HWY_MIN(kLanes, call.size - last * kLanes), lead);
  }
}

}  // namespace

void convolve_ribbon(const RibbonCall& call) {
  const bool floors = call.from.clamp.bounds > 0;
  if (call.size <= kLanes) return floors ? run_short<true>(call) : run_short<false>(call);
  floors ? run_long<true>(call) : run_long<false>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
