// A plan's waves as one CUDA graph, so that a step costs the host one call.
#pragma once

#include "shohin/devices/cuda/resources.h"
#include "shohin/kernels/cuda/recorder.h"

namespace shohin::cuda {

/// It runs in `stream`, and the driver spreads its independent branches over streams of its own. `device` runs its
/// uploads in the same stream.
std::unique_ptr<Executable> make_graph(const Device& device, const kernels::cuda::Gpu&, const Stream& stream,
                                       const std::vector<Wave>&);

}  // namespace shohin::cuda
