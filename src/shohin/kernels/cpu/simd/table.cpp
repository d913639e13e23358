#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu {

template <>
const Microkernels& microkernels<Isa::SHOHIN_ISA>() {
  using namespace SHOHIN_ISA;
  static constexpr Microkernels kTable{kLanes,
                                       kTileVectors,
                                       chain_loops,
                                       gather,
                                       multiply,
                                       multiply_depthwise,
                                       convolve_strips,
                                       convolve_flat,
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
