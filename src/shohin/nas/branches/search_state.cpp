#include "shohin/nas/branches/search_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "shohin/core/random.h"
#include "shohin/nas/branches/tree_network.h"
#include "shohin/nas/branches/trial_table.h"

namespace shohin {

namespace {

constexpr double kShareOfTime = 0.45;  // The most, under a time limit. The rest is the final training's.

}  // namespace

double SearchState::seconds_left() const {
  const Recipe& recipe = workshop.session().recipe();
  if (recipe.epochs > 0) return INFINITY;
  return recipe.ranks->decided([&] { return std::max(0.0, kShareOfTime * recipe.seconds - workshop.cost().seconds); });
}

Recipe SearchState::recipe_for(double effort, double step_cost) const {
  Recipe recipe = workshop.session().shortened_recipe(effort / step_cost);
  recipe.seconds *= effort;
  if (options.method == BranchOptions::Method::heuristic)
    recipe.seconds *= kShareOfTime / (1 + options.effort * static_cast<double>(model().tasks.size()));
  recipe.seconds = std::min(recipe.seconds, seconds_left());
  return recipe;
}

void SearchState::probe() {
  constexpr double kEffort = 0.03;  // Enough for the heads to stop being random.
  const Session& session = workshop.session();
  workshop.announce("measuring how the tasks get along");
  workshop.train("probe", model(), recipe_for(kEffort));
  agreements_ = gradient_agreements(model(), session.images(kTrain), session.recipe(), session.device());
  overlaps_ = evidence_overlaps(model().tasks, session.images(kTrain));
}

Rivals SearchState::enter(std::vector<Branch> branches) {
  const ImageSize size = model().preprocessing.size;
  const Recipe& recipe = workshop.session().recipe();
  std::string settings = fmt::format("{} {} {} {} {} {} {} {} {}", workshop.session().images(kTrain).size(),
                                     recipe.epochs, recipe.seconds, recipe.schedule.peak, options.green, options.effort,
                                     options.rounds, options.limits.upper.value_or(0), options.trunk_learns_all);
  for (const Task& task : model().tasks) settings += task.name;
  for (const Branch& branch : branches) {
    BranchTrial& trial = trials_.emplace_back(describe_branch(tree_.with(branch), agreements_, overlaps_));
    trial.dataset = options.dataset.at(0);
    trial.search = fmt::format("{} {}x{} seed {} settings {:04x}", model().architecture, size.width, size.height,
                               recipe.seed, digest(settings) & 0xffff);
  }
  const auto trials = std::span(trials_).last(branches.size());
  return {std::move(branches), trials};
}

std::vector<Branch> SearchState::affordable_options() const {
  std::vector<Branch> all = tree_.options(options.limits);
  if (!options.budget.is_set()) return all;
  std::erase_if(all, [&, last = all.back()](const Branch& branch) {
    const auto fits = [&] {
      return options.budget.admits(TreeNetwork(tree_.with(branch).completed(options.limits)).graph());
    };
    return branch != last &&
           !workshop.decide_once(fmt::format("{} {} {}", tree_.next_task(), branch.parent, branch.layers), fits);
  });
  return all;
}

std::size_t SearchState::choose(const Rivals& rivals) {
  const auto best = std::ranges::max_element(rivals.trials, {}, [&](const BranchTrial& trial) {
    return std::tuple(trial.rounds, standing(trial), trial.layers);
  });
  const std::size_t place = best - rivals.trials.begin();
  best->chosen = true;
  tree_ = tree_.with(rivals.branches[place]);
  if (rivals.trials.size() > 1) workshop.announce("chose " + best->name());
  return place;
}

void SearchState::log() const {
  const Ranks& ranks = workshop.session().ranks();
  ranks.wait_for_all();  // Until none still reads what an earlier sitting left.
  if (ranks.leads()) write_file_atomically(workshop.folder() / RunFolder::kTrialsFile, to_csv(trials_, options.green));
}

bool SearchState::take_logged() {
  if (!workshop.folder().has(RunFolder::kTrialsFile)) return false;
  std::vector<BranchTrial> logged = read_trials(workshop.folder() / RunFolder::kTrialsFile);
  const std::vector<Task>& tasks = model().tasks;
  if (std::ranges::count(logged, true, &BranchTrial::chosen) + 1 != std::ssize(tasks)) return false;
  for (const BranchTrial& trial : logged) {
    const std::size_t parent = std::ranges::find(tasks, trial.parent, &Task::name) - tasks.begin();
    if (trial.chosen) tree_ = tree_.with({parent, trial.layers});
  }
  trials_ = std::move(logged);
  return true;
}

}  // namespace shohin
