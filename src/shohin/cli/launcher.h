// Joins the other processes that mpirun or srun has started.
#pragma once

#include "shohin/train/ranks.h"

namespace shohin::cli {

extern const bool kHasMpi;

/// One process alone, unless a launcher has started several. All but the first then print nothing but errors.
/// Throws an InputError if they cannot reach each other. If the result dies in an exception, so do the other ranks.
RanksPtr join_ranks();

/// Ranks that may run on the same cores divide them. All get the same number, and all must call this.
int cores_for_each(const Ranks&);

/// What `join_ranks` does where there are several. It is in mpi_ranks.cpp, or refuses in a build without MPI.
RanksPtr open_mpi();

}  // namespace shohin::cli
