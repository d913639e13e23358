// The CPU's back ends. Their kernels are all Jobs.
#pragma once

#include "shohin/kernels/backend.h"
#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

std::unique_ptr<Backend> make_backend(Isa, int threads);
std::unique_ptr<TrainingBackend> make_training_backend(Isa, int threads);

}  // namespace shohin::kernels::cpu
