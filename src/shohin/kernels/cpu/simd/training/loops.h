// The functions behind TrainingMicrokernels.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void correlate(const ProductCall&, float* weights, const float* tile);
void correlate_transposed(const ProductCall&, float* weights, const float* tile, bool accumulates);
void correlate_nonzeros(const ProductCall&, float* weights, const float* tile, bool accumulates);
void transpose(const ProductCall&, const float* tile, float* transposed, bool in_chunks);
void weave(const WeaveCall&);
void unweave(const WeaveCall&);
void stream_depthwise(const DepthwiseCall&);
void stream_pointwise(const PointwiseCall&);
void transform_companion(const TransformCall&);
void restore_gradient(const TransformCall&);
void maximum_gradient(const AxisCall&, const float* gradient);
void update(const Update&, Index first, Index last);

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
