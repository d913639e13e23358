// What a search for branches adds to its run's report.
#pragma once

#include "shohin/nas/branches/search.h"
#include "shohin/nas/footprint.h"
#include "shohin/report/html.h"

namespace shohin {

/// For people: a header, and for each task where it leaves and what it has of its own.
std::vector<std::vector<std::string>> tree_rows(const Tree&);

/// The tree, each task's goodness by branch point, and what the search cost.
Html branch_sections(const BranchResult&, double green, const Footprint&);

}  // namespace shohin
