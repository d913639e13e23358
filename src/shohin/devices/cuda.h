// An NVIDIA GPU as a device. A program gets the back end by linking shohin::cuda.
#pragma once

#include "shohin/core/device.h"

namespace shohin {

struct CudaOptions {
  /// Tensor cores round the factors of dense convolutions and matrix products to TF32, which keeps 10 of their 23 bits.
  /// False, or a GPU older than sm_80, keeps all arithmetic in float32.
  bool tf32 = true;
  /// Processes on one machine number themselves here. Each takes the next GPU, and they start again at the first.
  int turn = 0;
};

/// Opens the thread's current GPU, which is the first in CUDA_VISIBLE_DEVICES unless the program has chosen another.
/// Throws an InputError that says what is missing: the back end, the driver or the GPU.
DevicePtr open_cuda(const CudaOptions& = {});

}  // namespace shohin
