// Cuts the splits that a dataset lacks. A sample's place follows from the contents of the data alone: not from
// a seed, a file's name or the order of files. Cuts are stratified, and identical images stay together.
#pragma once

#include "shohin/datasets/dataset.h"

namespace shohin {

inline constexpr double kTestFraction = 0.2;

void cut_missing_splits(Dataset&, int threads);

/// Keeps `count` samples, with the classes in their present proportions.
void keep_only(Samples&, Index count);

}  // namespace shohin
