#include "shohin/cli/launcher.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "shohin/core/host.h"

namespace shohin::cli {

#ifndef SHOHIN_HAS_MPI
const bool kHasMpi = false;

RanksPtr open_mpi() {
  throw InputError("this build has no MPI, so it cannot share a run among ranks; start one, or see docs/clusters.md");
}
#endif

RanksPtr join_ranks() {
  long launched = 1;
  for (const char* name : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {  // The innermost is last.
    if (const char* value = std::getenv(name)) launched = std::strtol(value, nullptr, 10);
  }
  if (launched <= 1) return alone();
  RanksPtr ranks = open_mpi();
  if (ranks->size() == launched) return ranks;
  throw InputError("{} ranks were started, and MPI sees {}; use this MPI's own mpirun, or srun --mpi=pmix", launched,
                   ranks->size());
}

int cores_for_each(const Ranks& ranks) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const std::string place = host.data() + std::string(reinterpret_cast<const char*>(&cores), sizeof cores);
  const auto sharing = static_cast<int>(std::ranges::count(ranks.gather(place), place));
  const int own = std::clamp(CPU_COUNT(&cores) / sharing, 1, available_cores());
  return static_cast<int>(std::ranges::min(ranks.gather_numbers({static_cast<double>(own)})));
}

}  // namespace shohin::cli
