// For programs that have not brought the back end's own open_cuda.
#include "shohin/core/error.h"
#include "shohin/devices/cuda.h"

namespace shohin {

[[gnu::weak]] DevicePtr open_cuda(const CudaOptions& /*options*/) {
  throw InputError("cuda: this build has no CUDA back end; use cpu, or see docs/cuda.md for a build that has");
}

}  // namespace shohin
