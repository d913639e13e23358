// What pruning adds to its run's report.
#pragma once

#include "shohin/nas/prune/search.h"

namespace shohin {

/// Each layer's sparsity, shares and computational intensity, and the search's progress.
Html pruning_sections(const std::vector<PrunableLayer>&, const PruningPlan&);

}  // namespace shohin
