// The trunk is trained once. Then each task's candidates are fine-tuned together on the frozen tree, in a race.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/nas/branches/search_state.h"
#include "shohin/nas/branches/tree_network.h"

namespace shohin {
namespace {

using Networks = std::vector<TreeNetwork>;

/// At most `most` of them, evenly spread, with the first and the last.
std::vector<Branch> spread(const std::vector<Branch>& options, Index most) {
  if (std::ssize(options) <= most) return options;
  std::vector<Branch> some;
  for (Index i = 0; i < most; ++i) some.push_back(options[i * (std::ssize(options) - 1) / (most - 1)]);
  return some;
}

Networks candidates_on(const TreeNetwork& network, const std::vector<Branch>& branches) {
  for (const Parameter& p : network.graph().parameters()) p.set_frozen(true);
  Networks candidates;
  for (const Branch& branch : branches) candidates.push_back(network.with(branch));
  return candidates;
}

/// The first task's gain from having its layers to itself after some number of them.
class ReliefCurve {
 public:
  void add(Index layers, double gain) { gains_[layers] = gain; }

  double at(Index layers) const {
    const auto above = gains_.lower_bound(layers);
    if (above == gains_.end()) return 0;
    if (above == gains_.begin() || above->first == layers) return above->second;
    const auto below = std::prev(above);
    if (below->first == 0) return above->second;  // One shared layer can lose all that a network of its own gains.
    return std::lerp(below->second, above->second,
                     static_cast<double>(layers - below->first) / static_cast<double>(above->first - below->first));
  }

 private:
  std::map<Index, double> gains_;
};

class Heuristic {
 public:
  explicit Heuristic(SearchState& state) : state_(state), options_(state.options), model_(state.model()) {}

  void run() {
    Model trunk = model_;
    trunk.tasks.resize(options_.trunk_learns_all ? model_.tasks.size() : 1);
    trunk.network.outputs.resize(trunk.tasks.size());
    state_.workshop.announce("training the trunk");
    state_.workshop.train("trunk", trunk, state_.recipe_for(1));
    if (options_.trunk_learns_all && state_.affordable_options().size() > 1) measure_relief();

    for (TreeNetwork network(state_.tree()); !state_.tree().is_complete(); state_.log()) {
      const Rivals rivals = state_.enter(spread(state_.affordable_options(), options_.candidates));
      const Networks candidates = candidates_on(network, rivals.branches);
      race(candidates, rivals.trials);
      network = candidates[state_.choose(rivals)];
    }
  }

 private:
  /// The first task never leaves, but it may be the one that sharing starves. So it is tried as a branch of itself.
  void measure_relief() {
    Model twins = model_;
    twins.tasks.assign(2, model_.tasks[0]);
    twins.network.outputs.assign(2, model_.network.outputs[0]);
    const Backbone backbone(twins);
    const Tree trunk(backbone);
    const std::vector<Branch> branches =
        spread(trunk.options({options_.limits.lower}), std::max<Index>(2, options_.candidates / 2));
    const std::vector<double> merits = train_together(candidates_on(TreeNetwork(trunk), branches), "relief");
    // It loses nothing by another's leaving, whatever so short a training shows.
    for (std::size_t i = 0; i < branches.size(); ++i)
      relief_.add(branches[i].layers, std::max(0.0, merits[i] - merits.back()));
  }

  /// The last task's share of what the first gains if all leave it where this one does.
  double relief_from(const Tree& tree) const {
    Branch branch = tree.branches().back();
    while (branch.parent > 0) branch = tree.branches()[branch.parent];
    return relief_.at(branch.layers) / static_cast<double>(model_.tasks.size() - 1);
  }

  /// Successive halving. The rival that shares the most costs next to nothing, and stays in as the others' yardstick.
  void race(const Networks& candidates, std::span<BranchTrial> trials) const {
    std::vector<std::size_t> running(candidates.size());
    std::iota(running.begin(), running.end(), 0);
    for (Index round = 1; round <= options_.rounds && running.size() > 1 && (round == 1 || state_.seconds_left() > 0);
         ++round) {
      Networks some;
      for (const std::size_t i : running) some.push_back(candidates[i]);
      const std::vector<double> merits =
          train_together(some, fmt::format("task{}-round{}", state_.tree().next_task() + 1, round));
      for (std::size_t i = 0; i < running.size(); ++i) {
        BranchTrial& trial = trials[running[i]];
        trial.rounds = round;
        trial.accuracy = merits[i];
        trial.relief = relief_from(some[i].tree()) - relief_from(some.back().tree());
        trial.gain = merits[i] - merits.back() + trial.relief;
      }
      state_.log();
      drop_the_weak(running, trials);
    }
  }

  /// Keeps the best third and the yardstick. Short training understates gains, so the largest gain is among them.
  void drop_the_weak(std::vector<std::size_t>& running, std::span<const BranchTrial> trials) const {
    const auto rivals = std::span(running).first(running.size() - 1);
    if (rivals.empty()) return;
    const std::size_t most_gain = std::ranges::max(rivals, {}, [&](std::size_t i) { return trials[i].gain; });
    std::ranges::stable_sort(rivals, std::greater(), [&](std::size_t i) { return state_.standing(trials[i]); });
    const auto kept = rivals.first((rivals.size() + 2) / 3);
    if (kept.size() > 1 && std::ranges::count(kept, most_gain) == 0) kept.back() = most_gain;
    running.erase(running.begin() + std::ssize(kept), running.end() - 1);
  }

  /// As heads of one model, so that one pass through the frozen layers serves them all. Returns their merits on `val`.
  std::vector<double> train_together(const Networks& candidates, const std::string& name) const {
    constexpr float kTuningRate = 0.5;  // Of the recipe's, for layers that have learnt the task already.
    const std::size_t task = candidates[0].tree().next_task() - 1;
    Model all{model_.architecture, {model_.network.inputs}, model_.preprocessing};
    double macs = static_cast<double>(state_.tree().cost().macs) / 3;  // The frozen layers have no backward pass.
    for (const TreeNetwork& candidate : candidates) {
      all.network.outputs.push_back(candidate.output(task));
      all.tasks.push_back(candidate.tree().backbone().model().tasks[task]);
      macs += static_cast<double>(candidate.tree().cost_of(task).macs);
    }
    const double step_cost = macs / static_cast<double>(Tree(state_.tree().backbone()).completed().cost().macs);
    Recipe recipe = options_.effort > 0
                        ? state_.recipe_for(options_.effort / static_cast<double>(options_.rounds), step_cost)
                        : state_.recipe_for(1);
    if (options_.trunk_learns_all) recipe.schedule.peak *= kTuningRate;
    extend_head_rate(recipe, all.network);
    state_.workshop.announce(fmt::format("trying {} places for {}", candidates.size(), all.tasks[0].name));
    state_.workshop.train(name, all, recipe);
    std::vector<double> merits;
    for (const TaskScore& score : state_.workshop.validate(all).tasks) merits.push_back(score.merit());
    return merits;
  }

  SearchState& state_;
  const BranchOptions& options_;
  const Model& model_;
  ReliefCurve relief_;
};

}  // namespace

void search_by_training(SearchState& state) { Heuristic(state).run(); }

}  // namespace shohin
