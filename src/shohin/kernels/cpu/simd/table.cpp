#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu {

template <>
const Microkernels& microkernels<Isa::SHOHIN_ISA>() {
  using namespace SHOHIN_ISA;
  constexpr bool kSkipsZeros = kLanes > 4;  // It needs a load for each multiply-add, which small cores cannot keep up.
  static constexpr Microkernels kTable{kLanes,
                                       kTileVectors,
                                       kSkipsZeros ? kPanelChunks : 0,
                                       chain_loops,
                                       gather,
                                       multiply,
                                       kSkipsZeros ? share_of_nonzeros : nullptr,
                                       kSkipsZeros ? multiply_nonzeros : nullptr,
                                       kSkipsZeros ? write_turned : nullptr,
                                       multiply_depthwise,
                                       convolve_strips,
                                       convolve_flat,
                                       kHasRibbons ? convolve_ribbon : nullptr,
                                       multiply_sparse,
                                       transform_sources,
                                       transform_weights,
                                       restore_targets,
                                       weighted_sum,
                                       maximum,
                                       warp,
                                       integer_microkernels};
  return kTable;
}

}  // namespace shohin::kernels::cpu
