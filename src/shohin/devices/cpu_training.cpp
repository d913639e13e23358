#include "shohin/devices/cpu_device.h"

namespace shohin {

DevicePtr open_cpu(const CpuOptions& options) {
  return std::make_shared<CpuDevice>(options, kernels::cpu::make_training_backend);
}

}  // namespace shohin
