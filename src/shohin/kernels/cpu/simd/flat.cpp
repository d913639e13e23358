// The loops of FlatConvolution.
#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr int kChannels = kHas32Registers ? 8 : 6;  // Each has a register for its source and one for its sum.

template <int N>
HWY_INLINE void run_image(const FlatCall& call, const float* image, const float* kernels, const Outlet& outlet) {
  const FlatCall::Load* source = call.loads;
  const FlatCall::Tap* tap = call.taps;
  for (const FlatCall::Strip* strip = call.strips; strip != call.strips + call.strip_count; ++strip) {
    Vector sums[N];
    SHOHIN_UNROLL for (Vector& sum : sums) sum = splat(0);
    if (outlet.shift) {
      SHOHIN_UNROLL for (int c = 0; c < N; ++c) sums[c] = splat(outlet.shift[c]);
    }
    for (const FlatCall::Load* const last = source + strip->loads; source != last; ++source) {
      Vector inputs[N];
      for_each_step<N>(image + source->from, call.source_pitch, [&](int c, const float* at) SHOHIN_INLINE {
        inputs[c] = at_least(splat(call.floor), load(at));
      });
      for (const FlatCall::Tap* const end = tap + source->taps; tap != end; ++tap) {
        const hn::RebindToSigned<Tag> integers;
        const auto order =
            hn::IndicesFromVec(kTag, hn::PromoteTo(integers, hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), tap->order)));
        const auto kept = mask_of(tap->lanes);
        for_each_step<N>(kernels + tap->weight, call.kernel_size, [&](int c, const float* weight) SHOHIN_INLINE {
          sums[c] =
              hn::MulAdd(splat(*weight), hn::IfThenElseZero(kept, hn::TableLookupLanes(inputs[c], order)), sums[c]);
        });
      }
    }
    write_sums(outlet, strip->lanes, [&](auto visit) SHOHIN_INLINE {
      for_each_step<N>(Index{strip->to}, call.target_pitch, [&](int c, Index at) SHOHIN_INLINE { visit(sums[c], at); });
    });
  }
}

template <int N>
HWY_NOINLINE void run_channels(const FlatCall& call, Index first, Index last) {
  for (Index c = first; c < last; c += N) {
    for (Index i = 0; i < call.images; ++i) {
      run_image<N>(call, call.from + c * call.source_pitch + i * call.source_image, call.weights + c * call.kernel_size,
                   call.to.at(c, c * call.target_pitch + i * call.target_image));
    }
  }
}

}  // namespace

void convolve_flat(const FlatCall& call) {
  const Index in_blocks = call.channels / kChannels * kChannels;
  const Index in_pairs = call.channels / 2 * 2;
  run_channels<kChannels>(call, 0, in_blocks);
  run_channels<2>(call, in_blocks, in_pairs);
  run_channels<1>(call, in_pairs, call.channels);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
