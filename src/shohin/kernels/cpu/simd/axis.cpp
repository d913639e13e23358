#include "shohin/kernels/cpu/simd/axis.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void weighted_sum(const AxisCall& arguments) {
  const AxisCall call = arguments;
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
  for_each_row_vector(call, [&](auto tag, const Entry* begin, const Entry* end, Index from, Index to) SHOHIN_INLINE {
    hn::StoreU(row_maximum(tag, begin, end, call.in + from, call.inner), tag, call.out + to);
  });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
