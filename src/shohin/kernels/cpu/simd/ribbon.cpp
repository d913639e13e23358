// The loop of RibbonConvolution.
#include <utility>

#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

/// A vector's worth of `low` and then `high`, from lane `First` on.
template <int First, int... Lane>
HWY_INLINE Vector window(Vector low, Vector high, std::integer_sequence<int, Lane...> /*lanes*/) {
  return {__builtin_shufflevector(low.raw, high.raw, (First + Lane)...)};
}

/// What the sources in each lane add to the target on their right, to their own, and to the one on their left.
struct Sums {
  Vector rightwards, own, leftwards;
};

template <bool Floors>
struct Channel {
  const float* sources;
  Vector weights[3][3];
  Vector shift;

  HWY_INLINE Sums sums_at(const RibbonCall& call, Index v) const {
    const float* const at = sources + v * kLanes;
    Vector rows[] = {hn::MaskedLoad(mask_of(call.neighbours[v].above), kTag, at - call.width), load(at),
                     hn::MaskedLoad(mask_of(call.neighbours[v].below), kTag, at + call.width)};
    SHOHIN_UNROLL for (Vector& row : rows) row = in_register(Floors ? at_least(splat(0), row) : row);
    const auto column = [&](int x, Vector first) SHOHIN_INLINE {
      return hn::MulAdd(weights[2][x], rows[2], hn::MulAdd(weights[0][x], rows[0], first));
    };
    return {column(0, weights[1][0] * rows[1]), column(1, hn::MulAdd(weights[1][1], rows[1], shift)),
            column(2, weights[1][2] * rows[1])};
  }
};

template <bool Floors>
HWY_NOINLINE void run_channels(const RibbonCall& arguments) {
  constexpr auto kAll = std::make_integer_sequence<int, kLanes>();
  const RibbonCall call = arguments;
  const Index last = call.last_vector - 1;
  const Index last_lanes = HWY_MIN(kLanes, call.size - last * kLanes);
  const bool starts_in_row = (call.neighbours[call.first_vector].left & 1) != 0;
  const bool ends_in_row = call.neighbours[last].right >> (kLanes - 1) != 0;
  for (Index c = call.first_channel; c < call.last_channel; ++c) {
    const Outlet outlet = call.to.at(c, c * call.size);
    Channel<Floors> channel{call.from.data + c * call.size, {}, outlet.shift ? splat(*outlet.shift) : splat(0)};
    SHOHIN_UNROLL for (int i = 0; i < 9; ++i) channel.weights[i / 3][i % 3] = splat(call.weights[c * 9 + i]);

    const float* const upcoming = outlet.data + HWY_MIN(call.lead, call.last_channel - 1 - c) * call.size;

    Vector before = starts_in_row ? channel.sums_at(call, call.first_vector - 1).rightwards : splat(0);
    Sums sums = channel.sums_at(call, call.first_vector);
    const auto finish = [&](Index v, Vector behind, Index lanes) SHOHIN_INLINE {
      prefetch_to_write(upcoming + v * kLanes);
      const RibbonCall::Neighbours& has = call.neighbours[v];
      Vector sum =
          hn::IfThenElse(mask_of(has.left), sums.own + window<kLanes - 1>(before, sums.rightwards, kAll), sums.own);
      sum = hn::IfThenElse(mask_of(has.right), sum + window<1>(sums.leftwards, behind, kAll), sum);
      write_sums(outlet, lanes, [&](auto visit) SHOHIN_INLINE { visit(sum, v * kLanes); });
    };
    for (Index v = call.first_vector; v < last; ++v) {
      const Sums next = channel.sums_at(call, v + 1);
      finish(v, next.leftwards, kLanes);
      before = sums.rightwards;
      sums = next;
    }
    finish(last, ends_in_row ? channel.sums_at(call, last + 1).leftwards : splat(0), last_lanes);
  }
}

}  // namespace

void convolve_ribbon(const RibbonCall& call) {
  call.from.clamp.bounds > 0 ? run_channels<true>(call) : run_channels<false>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
