// Plans a sparse matrix on runs shorter than a vector, such as a single image's columns, as shuffles of whole vectors.
#pragma once

#include <vector>

#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

/// For a matrix on runs of `inner` floats. Empty if applying its entries one by one is about as quick.
std::vector<Shuffle> plan_shuffles(const SparseMatrix&, Index inner, Index lanes);

}  // namespace shohin::kernels::cpu
