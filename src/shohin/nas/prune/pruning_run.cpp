#include "shohin/nas/prune/pruning_run.h"

#include "shohin/model/merge_branches.h"
#include "shohin/nas/prune/latency_limit.h"
#include "shohin/nas/prune/report.h"

namespace shohin {

PruningRun::PruningRun(Session& session, const PruneOptions& options, Budget budget, bool is_planned)
    : session_(session),
      options_(options),
      budget_(std::move(budget)),
      is_planned_(is_planned),
      whole_(summarise(session.model().on_one_image().outputs).total),
      network_(with_branches_merged(session.model().on_one_image())),
      layers_(prunable_layers(network_)),
      allowance_(allowance_for(network_, layers_, whole_, options)) {
  session.use_network(network_, {});
  const KeepRatios present = present_ratios(layers_);
  if (budget_.seconds && !is_planned) allowance_.tighten_to(within_limit(present));
  is_met_ = allowance_.admits(present);
  allowance_.tighten_to(present);
}

KeepRatios PruningRun::within_limit(const KeepRatios& keep) const {
  return session_.ranks().decided_list([&] { return within_budget(budget_, network_, layers_, keep); });
}

std::optional<PruningPlan> PruningRun::prepare(const RunFolder& folder, const std::function<bool()>& should_stop) {
  std::optional<PruningPlan> plan = is_planned_ ? load_plan(folder / RunFolder::kPruningFile)
                                                : plan_pruning(session_, layers_, allowance_, options_, should_stop);
  if (!plan) return plan;
  if (budget_.seconds && !is_planned_) plan->keep = within_limit(plan->keep);
  GradualPruning& pruning = pruning_.emplace(session_, layers_, plan->keep);
  session_.use_network(network_, pruning_sections(layers_, *plan));
  session_.change_while_training([&pruning](double share) { pruning.advance_to(share); }, GradualPruning::kSettled);
  if (session_.ranks().leads()) save_plan(*plan, folder / RunFolder::kPruningFile);
  return plan;
}

}  // namespace shohin
