// Cuts the splits that a dataset lacks. A sample's place follows from the data alone: not from a seed or the order of
// files.
//
// Each sample has a key: a digest of its group, or else of its contents. Taken as a fraction, a low key means `test`
// and a high one `val`. The first cut moves these borders in each stratum until the proportions are exact, and pins
// the few keys between the old and the new borders. A later cut has only the pins and the plain rule, so no added
// sample moves another.
#pragma once

#include "shohin/datasets/dataset.h"

namespace shohin {

inline constexpr double kTestFraction = 0.2;

/// Follows the pins of `dataset.cut` if any is of this data, or if `keep_pins`. Otherwise cuts anew, and sets them.
void cut_missing_splits(Dataset&, bool keep_pins, int threads);

/// The positions of up to `count` samples: one of each stratum first, then others in the strata's proportions.
std::vector<Index> spread_over_strata(const Samples&, Index count);

/// Keeps those samples.
void keep_only(Samples&, Index count);

}  // namespace shohin
