#include "shohin/core/host.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace shohin {
namespace {

/// The number behind `key` in a file of /proc, which counts in kibibytes.
std::optional<std::size_t> bytes_in(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (std::size_t kibibytes = 0; word == key && file >> kibibytes) return kibibytes * 1024;
  }
  return std::nullopt;
}

// Without a limit the files of a control group say "max" or -1, and neither reads as a positive number.

std::optional<double> cpu_quota() {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

std::optional<std::size_t> memory_limit() {
  std::size_t limit = 0;
  if (!(std::ifstream("/sys/fs/cgroup/memory.max") >> limit))
    std::ifstream("/sys/fs/cgroup/memory/memory.limit_in_bytes") >> limit;
  return limit > 0 ? std::optional(limit) : std::nullopt;
}

}  // namespace

int available_cores() {
  const int cores = omp_get_num_procs();
  return std::clamp(static_cast<int>(std::floor(cpu_quota().value_or(cores))), 1, cores);
}

std::size_t available_memory() {
  constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();
  const std::size_t limit = memory_limit().value_or(kUnlimited);
  const std::size_t held = std::min(limit, bytes_in("/proc/self/status", "VmRSS:").value_or(0));
  return std::min(limit - held, bytes_in("/proc/meminfo", "MemAvailable:").value_or(kUnlimited));
}

std::size_t peak_resident_bytes() { return bytes_in("/proc/self/status", "VmHWM:").value_or(0); }

}  // namespace shohin
