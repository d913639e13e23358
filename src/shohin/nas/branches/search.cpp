#include "shohin/nas/branches/search.h"

#include <algorithm>

#include "shohin/nas/branches/gain_predictor.h"
#include "shohin/nas/branches/search_state.h"
#include "shohin/nas/branches/tree_network.h"

namespace shohin {
namespace {

using Method = BranchOptions::Method;

Tree separate_tree(const Backbone& backbone) {
  Tree tree(backbone);
  while (!tree.is_complete()) tree = tree.with({});
  return tree;
}

/// Algorithm 3.
void search_by_prediction(SearchState& state) {
  const Regressor gain_of = fit_gain(state.options.predictor, state.options.experience, state.options.dataset);
  while (!state.tree().is_complete()) {
    const Rivals rivals = state.enter(state.affordable_options());
    const double yardstick = gain_of(rivals.trials.back().features);
    for (BranchTrial& trial : rivals.trials) trial.gain = gain_of(trial.features) - yardstick;
    state.choose(rivals);
  }
}

void take_baseline(SearchState& state) {
  while (!state.tree().is_complete())
    state.choose(state.enter({state.options.method == Method::shared ? state.tree().options().back() : Branch()}));
}

}  // namespace

void check_branch_search(const Backbone& backbone, const Session& session, const BranchOptions& options) {
  const std::vector<Task>& tasks = backbone.model().tasks;
  if (tasks.size() < 2)
    throw InputError("the data has only the task '{}', and branching needs two; use `shohin train`", tasks[0].name);
  if (is_tree(backbone.model().network))
    throw InputError(
        "the model is a tree already; `shohin train` trains it further, and a search needs one whose tasks share every "
        "layer");
  const bool separate = options.method == Method::separate;
  const Tree least = separate ? separate_tree(backbone) : Tree(backbone).completed(options.limits);
  if (!options.resumes)
    options.budget.require(TreeNetwork(least).graph(),
                           separate ? "a network for each task" : "the tree that shares the most",
                           options.limits.upper ? "raise --upper, or choose a narrower --model"
                                                : "choose a narrower --model or a smaller --size");
  if (options.method == Method::predictive) fit_gain(RegressorKind::linear, options.experience, options.dataset);
  if (options.method != Method::heuristic) return;
  if (options.effort == 0 && session.recipe().epochs == 0)
    throw InputError("whole trainings of each candidate cannot keep to --time; give --effort or --epochs");
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    if (std::ranges::none_of(session.dataset().splits[kVal], [&](const Sample& s) { return is_known(s.labels[t]); }))
      throw InputError("the heuristic chooses on val, which has no label for '{}'; raise --val-fraction",
                       tasks[t].name);
  }
}

BranchResult search_branches(const Backbone& backbone, Workshop& workshop, const BranchOptions& options) {
  SearchState state(backbone, workshop, options);
  if (state.take_logged()) return {state.tree(), state.trials(), workshop.earlier_cost()};

  const Parameters parameters = backbone.model().network.parameters();
  const Snapshot first_weights = snapshot_of(parameters);
  if (options.method == Method::shared || options.method == Method::separate) {
    take_baseline(state);
  } else {
    state.probe();
    restore(parameters, first_weights);
    options.method == Method::heuristic ? search_by_training(state) : search_by_prediction(state);
  }
  for (const Parameter& p : parameters) p.set_frozen(false);
  restore(parameters, first_weights);
  state.log();
  return {state.tree(), state.trials(), workshop.finish()};
}

}  // namespace shohin
