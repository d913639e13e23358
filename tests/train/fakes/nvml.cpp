// Stands in for NVIDIA's library, with three GPUs. The first uses 1.5 J between any two readings and the second twice
// that. The third is too old to count its energy.
#include <array>

namespace {

constexpr int kNotStarted = 1;
constexpr int kNotSupported = 3;

int users = 0;
std::array<unsigned long long, 3> totals{1ULL << 40, 0, 0};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return ++users, 0; }
int nvmlShutdown() { return --users, 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = totals.size(), 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) { return *gpu = &totals.at(index), 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** gpu) {
  return *gpu = &totals.at(address[10] - '0'), 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* gpu, unsigned long long* millijoules) {
  if (users == 0) return kNotStarted;
  const auto index = static_cast<unsigned long long*>(gpu) - totals.data();
  if (index == 2) return kNotSupported;
  *millijoules = totals.at(index) += 1500 * (index + 1);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
