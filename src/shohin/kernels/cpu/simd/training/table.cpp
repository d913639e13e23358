#include "shohin/kernels/cpu/simd/training/loops.h"

namespace shohin::kernels::cpu {

template <>
const TrainingMicrokernels& training_microkernels<Isa::SHOHIN_ISA>() {
  using namespace SHOHIN_ISA;
  static constexpr TrainingMicrokernels kTable{
      correlate,        correlate_transposed, correlate_nonzeros, transpose,        weave, unweave, stream_depthwise,
      stream_pointwise, transform_companion,  restore_gradient,   maximum_gradient, update};
  return kTable;
}

}  // namespace shohin::kernels::cpu
