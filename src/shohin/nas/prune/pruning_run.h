// Turns a session on a trained model into one that prunes it while it fine-tunes.
#pragma once

#include "shohin/nas/prune/gradual_pruning.h"
#include "shohin/nas/prune/search.h"

namespace shohin {

class PruningRun {
 public:
  /// Works out what the layers may keep, unless a resumed run `is_planned` already. Throws a BudgetError if nothing is
  /// little enough. The session must outlive it, and it must outlive the session's training.
  PruningRun(Session&, const PruneOptions&, Budget, bool is_planned);

  /// With all its weights, and before its branches were merged.
  const Cost& whole() const { return whole_; }
  bool has_nothing_to_do() const { return is_met_; }

  /// Chooses each layer's share, or reads it from the folder, and sets the session up to reach it. Returns nothing if
  /// `should_stop` says so on the way.
  std::optional<PruningPlan> prepare(const RunFolder&, const std::function<bool()>& should_stop);

 private:
  KeepRatios within_limit(const KeepRatios&) const;

  Session& session_;
  PruneOptions options_;
  Budget budget_;
  bool is_planned_, is_met_ = false;
  Cost whole_;
  Graph network_;
  std::vector<PrunableLayer> layers_;
  Allowance allowance_;
  std::optional<GradualPruning> pruning_;
};

}  // namespace shohin
