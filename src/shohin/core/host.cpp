#include "shohin/core/host.h"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace shohin {
namespace {

constexpr double kNone = 0x1p62;  // As a limit.

/// The number behind `key` in a file of /proc, which counts in kibibytes.
double bytes_in(const char* path, std::string_view key, double otherwise = 0) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (double kibibytes = 0; word == key && file >> kibibytes) return kibibytes * 1024;
  }
  return otherwise;
}

/// The least that `read` finds in this process's control group or above it. Slurm and systemd set limits down there.
template <class Read>
double least_of_groups(Read read) {
  std::string group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) group = line.starts_with("0::/") ? line.substr(3) : group;
  for (double least = kNone;; group.resize(group.rfind('/'))) {
    // Without a limit the files say "max" or -1, and neither reads as a positive number.
    if (const double limit = read("/sys/fs/cgroup" + group); limit > 0) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

double cpu_quota(const std::string& group) {
  double quota = 0;
  double period = 1;
  if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
    std::ifstream(group + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu/cpu.cfs_period_us") >> period;
  }
  return quota / period;
}

double memory_limit(const std::string& group) {
  double limit = 0;
  if (!(std::ifstream(group + "/memory.max") >> limit)) std::ifstream(group + "/memory/memory.limit_in_bytes") >> limit;
  return limit;
}

}  // namespace

int available_cores() {
  const int cores = std::min(omp_get_num_procs(), omp_get_max_threads());
  return static_cast<int>(std::clamp<double>(least_of_groups(cpu_quota), 1, cores));
}

std::size_t available_memory() {
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  const double least = std::min({bytes_in("/proc/meminfo", "MemAvailable:", kNone),
                                 least_of_groups(memory_limit) - bytes_in("/proc/self/status", "VmRSS:"),
                                 static_cast<double>(addresses.rlim_cur) - bytes_in("/proc/self/status", "VmSize:")});
  return static_cast<std::size_t>(std::max(least, 0.0));
}

std::size_t peak_resident_bytes() { return static_cast<std::size_t>(bytes_in("/proc/self/status", "VmHWM:")); }

}  // namespace shohin
