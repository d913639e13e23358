// How each description of work becomes launches. The definitions lie beside their kernels.
#pragma once

#include "shohin/kernels/backend.h"
#include "shohin/kernels/cuda/recorder.h"

namespace shohin::kernels::cuda {

/// A warp then reads one pixel of 32 images, a whole cache line, whatever the stride or the dilation.
inline constexpr Index kLanes = kWarpSize;

void record(Recorder&, const Map&);
void record(Recorder&, const AxisMap&);
void record(Recorder&, const MaximumGradient&);
void record(Recorder&, const WeightPacking&);
void record(Recorder&, const Convolution&);
void record(Recorder&, const ConvolutionGradient&);
void record(Recorder&, const MatrixProduct&);
void record(Recorder&, const NormCoefficients&);
void record(Recorder&, const NormGradient&);
void record(Recorder&, const DropMask&);
void record(Recorder&, const Assignment&);
void record(Recorder&, const Update&);
void record(Recorder&, const Warp&);

Index packed_size(const ConvolutionGeometry&);

/// Any kernel, to ask the driver what it was compiled for.
const void* sample_kernel();

}  // namespace shohin::kernels::cuda
