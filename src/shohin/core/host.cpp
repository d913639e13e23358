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

/// The least that `read` finds in this process's control groups or above them. Slurm and systemd set limits down there.
template <class Read>
double least_of_groups(const std::string& root, const std::string& controller, Read read) {
  double least = kNone;
  std::ifstream groups(root + "/proc/self/cgroup");
  // "0::/job" in version 2, which has one tree, and "4:cpu,cpuacct:/job" in version 1.
  for (std::string id, names, group;
       std::getline(groups, id, ':') && std::getline(groups, names, ':') && std::getline(groups, group);) {
    if (!names.empty() && (',' + names + ',').find(',' + controller + ',') == std::string::npos) continue;
    const std::string tree = root + "/sys/fs/cgroup/" + (names.empty() ? "" : controller);
    for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      // Without a limit the files say "max" or -1, and neither reads as a positive number.
      if (const double limit = read(tree + group); limit > 0) least = std::min(least, limit);
    }
  }
  return least;
}

double cpu_quota(const std::string& group) {
  double quota = 0;
  double period = 1;
  if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  return quota / period;
}

double memory_limit(const std::string& group) {
  double limit = 0;
  if (!(std::ifstream(group + "/memory.max") >> limit)) std::ifstream(group + "/memory.limit_in_bytes") >> limit;
  return limit;
}

}  // namespace

double allowed_cores(const std::string& root) { return least_of_groups(root, "cpu", cpu_quota); }
double allowed_memory(const std::string& root) { return least_of_groups(root, "memory", memory_limit); }

int available_cores() {
  const int cores = std::min(omp_get_num_procs(), omp_get_max_threads());
  return static_cast<int>(std::clamp<double>(allowed_cores(), 1, cores));
}

std::size_t available_memory() {
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  const double least = std::min({bytes_in("/proc/meminfo", "MemAvailable:", kNone),
                                 allowed_memory() - bytes_in("/proc/self/status", "VmRSS:"),
                                 static_cast<double>(addresses.rlim_cur) - bytes_in("/proc/self/status", "VmSize:")});
  return static_cast<std::size_t>(std::max(least, 0.0));
}

std::size_t peak_resident_bytes() { return static_cast<std::size_t>(bytes_in("/proc/self/status", "VmHWM:")); }

}  // namespace shohin
