// The CPU as a device.
#pragma once

#include "shohin/core/device.h"

namespace shohin {

inline constexpr int kMaxThreads = 1024;

struct CpuOptions {
  int threads = 0;  // 0: every core that the process may use.
  std::string isa;  // Empty: the best that the processor runs.
};

/// The instruction sets that this processor runs, best first.
std::vector<std::string> cpu_isas();

DevicePtr open_cpu(const CpuOptions& = {});

/// A device that cannot train. A program that opens only this one links no gradient kernels and no BLAS.
DevicePtr open_inference_cpu(const CpuOptions& = {});

}  // namespace shohin
