// Searches each layer's keep ratio for the least loss: RSA-FFO, after Kumar, Jain and Singh.
#pragma once

#include "shohin/nas/optimisers.h"
#include "shohin/nas/prune/keep_ratios.h"
#include "shohin/train/session.h"

namespace shohin {

struct PruneOptions {
  /// The metaheuristics, and then the rules, each in the order of its enum.
  static constexpr std::array kMethodNames{"rsa-ffo", "rsa",    "firefly", "genetic", "random",
                                           "uniform", "global", "erk",     "lamp"};
  static constexpr std::size_t kFirstRule = 5;

  std::size_t method = 0;
  double params = 1, macs = 1;  // Times fewer.
  std::optional<Index> evaluations;
};

struct PruningPlan {
  KeepRatios keep;
  std::vector<double> progress;  // The least score after each candidate. Empty for a rule.
  Index seeds = 0;               // The first candidates, which came from the rules and from equal parts.
};

/// What the layers may keep, for the network to have that many times less than `before`, which is what it had before
/// its branches were merged. Throws a BudgetError if even their least is too much.
Allowance allowance_for(const Graph& network, const std::vector<PrunableLayer>&, const Cost& before,
                        const PruneOptions&);

/// The layers are of the session's model, which is left as it was. Nothing if `should_stop` says so on the way.
std::optional<PruningPlan> plan_pruning(const Session&, const std::vector<PrunableLayer>&, const Allowance&,
                                        const PruneOptions&, const std::function<bool()>& should_stop);

void save_plan(const PruningPlan&, const std::filesystem::path&);
PruningPlan load_plan(const std::filesystem::path&);

}  // namespace shohin
