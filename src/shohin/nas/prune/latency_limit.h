// Turns a limit on latency into keep ratios, by timing the network with its zeros, or estimating that.
#pragma once

#include "shohin/nas/prune/keep_ratios.h"
#include "shohin/train/budget.h"

namespace shohin {

/// The largest multiple of `keep`, up to itself, at which the budget admits the network. Throws a BudgetError if there
/// is none. The network is recorded on one image, and its weights are left as they were.
KeepRatios within_budget(const Budget&, const Graph& network, const std::vector<PrunableLayer>&,
                         const KeepRatios& keep);

}  // namespace shohin
