// The CPU's back ends. Their kernels are all Jobs.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

/// If `training` is given, it prepares the convolutions, because it has more ways of running a batch.
std::unique_ptr<Backend> make_backend(Isa, int threads, const TrainingBackend* training);
std::unique_ptr<TrainingBackend> make_training_backend(Isa, int threads);

/// The job that suits the geometry, of those that inference has. `training` may be null unless a weight gradient is
/// asked for.
KernelPtr make_convolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

}  // namespace shohin::kernels::cpu
