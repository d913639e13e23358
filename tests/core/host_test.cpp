#include "shohin/core/host.h"

#include "support/checks.h"

namespace shohin::test {
namespace {

TEST_CASE("the tightest limit of a control group and those above it counts") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/slurm/job\n");
  root.write("sys/fs/cgroup/slurm/job/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/slurm/job/memory.max", "4096\n");
  root.write("sys/fs/cgroup/memory.max", "8192\n");
  CHECK(allowed_cores(root.path()) == 2.5);
  CHECK(allowed_memory(root.path()) == 4096);
}

TEST_CASE("control groups of version 1 have a tree for each controller") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n2:cpu,cpuacct:/job\n0::/\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  for (const auto& [group, quota] : {std::pair("job", "150000"), std::pair("other", "50000")}) {
    root.write(fmt::format("sys/fs/cgroup/cpu/{}/cpu.cfs_quota_us", group), quota);
    root.write(fmt::format("sys/fs/cgroup/cpu/{}/cpu.cfs_period_us", group), "100000");
  }
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");  // A container sees its own as the top.
  CHECK(allowed_cores(root.path()) == 1.5);
  CHECK(allowed_memory(root.path()) == 4096);
}

}  // namespace
}  // namespace shohin::test
