#include "shohin/kernels/cpu/simd/axis.h"
#include "shohin/kernels/cpu/simd/training/loops.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void maximum_gradient(const AxisCall& arguments, const float* gradient) {
  const AxisCall call = arguments;
  std::memset(call.out, 0, call.outer * call.columns * call.inner * sizeof(float));
  for_each_row_vector(call, [&](auto tag, const Entry* entry, const Entry* end, Index from, Index to) SHOHIN_INLINE {
    const auto best = row_maximum(tag, entry, end, call.in + from, call.inner);
    auto unclaimed = hn::LoadU(tag, gradient + to);
    for (; entry != end; ++entry) {
      const Index at = from + entry->column * call.inner;
      const auto wins = hn::LoadU(tag, call.in + at) == best;
      hn::StoreU(hn::LoadU(tag, call.out + at) + hn::IfThenElseZero(wins, unclaimed), tag, call.out + at);
      unclaimed = hn::IfThenZeroElse(wins, unclaimed);
    }
  });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
