#include "shohin/cli/launcher.h"

#include <cstdlib>

#include "shohin/core/error.h"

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

}  // namespace shohin::cli
