#include "shohin/nas/branches/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/nas/branches/gain_predictor.h"
#include "shohin/nas/branches/tree_network.h"
#include "shohin/nas/branches/trial_table.h"

namespace shohin {
namespace {

using Method = BranchOptions::Method;

constexpr double kProbeEffort = 0.05;  // In trainings of the backbone: enough for the tasks to start dividing it.
constexpr double kTuningRate = 0.5;    // Of the recipe's, for copies of layers that have learnt the task already.
constexpr double kShareOfTime = 0.45;  // Under a time limit. The rest is the final training's.
constexpr Index kKeptOneIn = 3;

Tree separate_tree(const Backbone& backbone) {
  Tree tree(backbone);
  while (!tree.is_complete()) tree = tree.with({});
  return tree;
}

/// At most `most` of them, evenly spread and with the last.
std::vector<Branch> spread(const std::vector<Branch>& options, Index most) {
  const Index count = std::min(most, std::ssize(options));
  std::vector<Branch> some;
  for (Index i = 1; i <= count; ++i) some.push_back(options[i * std::ssize(options) / count - 1]);
  return some;
}

/// Gives the parameters their values back, and thaws them.
class Restorer {
 public:
  explicit Restorer(Parameters parameters) : parameters_(std::move(parameters)), values_(snapshot_of(parameters_)) {}

  void restore() const {
    for (const Parameter& p : parameters_) p.set_frozen(false);
    shohin::restore(parameters_, values_);
  }

 private:
  Parameters parameters_;
  Snapshot values_;
};

class Search {
 public:
  Search(const Backbone& backbone, Workshop& workshop, const BranchOptions& options)
      : backbone_(backbone), model_(backbone.model()), workshop_(workshop), options_(options), tree_(backbone) {}

  BranchResult run() {
    if (workshop_.folder().has(RunFolder::kTrialsFile) && take_logged()) return {tree_, trials_, workshop_.earlier_cost()};
    const Restorer first_weights(model_.network.parameters());
    switch (options_.method) {
      case Method::shared: accept(tree_.completed()); break;
      case Method::separate: accept(separate_tree(backbone_)); break;
      case Method::predictive: probe(), predict_all(); break;
      case Method::heuristic: probe(), first_weights.restore(), try_all(); break;
    }
    first_weights.restore();
    log();
    return {tree_, trials_, workshop_.finish()};
  }

 private:
  void log() const { write_file_atomically(workshop_.folder() / RunFolder::kTrialsFile, to_csv(trials_, options_.green)); }

  /// Whether the folder's table has a choice for every task. If so it becomes the result.
  bool take_logged() {
    std::vector<BranchTrial> trials = read_trials(workshop_.folder() / RunFolder::kTrialsFile);
    if (std::ranges::count(trials, true, &BranchTrial::chosen) + 1 != std::ssize(model_.tasks)) return false;
    for (const BranchTrial& trial : trials) {
      const std::size_t parent = std::ranges::find(model_.tasks, trial.parent, &Task::name) - model_.tasks.begin();
      if (trial.chosen) tree_ = tree_.with({parent, trial.layers});
    }
    trials_ = std::move(trials);
    return true;
  }

  BranchTrial describe(Branch branch) const {
    const std::size_t task = tree_.next_task();
    BranchTrial trial = describe_branch(tree_.with(branch), affinities_.empty() ? std::vector<Affinity>() : affinities_[task]);
    const ImageSize size = model_.preprocessing.size;
    trial.dataset = options_.dataset.at(0);
    trial.search = fmt::format("{} {}x{} seed {} from {}", model_.architecture, size.width, size.height,
                               workshop_.session().recipe().seed, model_.tasks[0].name);
    return trial;
  }

  void accept(const Tree& tree) {
    for (const Branch& branch : std::span(tree.branches()).subspan(1)) {
      trials_.emplace_back(describe(branch)).chosen = true;
      tree_ = tree_.with(branch);
    }
  }

  /// The next task's options that leave room in the budget for the tasks after it.
  std::vector<Branch> affordable_options() const {
    std::vector<Branch> options = tree_.options(options_.limits);
    const Tree least = tree_.completed(options_.limits);
    Cost later;
    for (std::size_t task = tree_.next_task() + 1; task < model_.tasks.size(); ++task) later += least.cost_of(task);
    std::erase_if(options, [&, last = options.back()](const Branch& branch) {
      return branch != last && !options_.budget.admits(tree_.with(branch).cost() += later);
    });
    return options;
  }

  double score_of(const BranchTrial& trial) const { return goodness(trial.gain, trial.depth(), options_.green); }

  /// Takes the best of some trials, and returns its place among them.
  std::size_t choose(std::span<BranchTrial> rivals, const std::vector<Branch>& branches) {
    const auto best = std::ranges::max_element(rivals, {}, [&](const BranchTrial& trial) {
      return std::tuple(trial.rounds, score_of(trial), trial.layers);
    });
    best->chosen = true;
    tree_ = tree_.with(branches[best - rivals.begin()]);
    workshop_.announce("chose " + best->name());
    return best - rivals.begin();
  }

  /// The session's recipe, cut to take `effort` times as long, on steps that take `step_cost` times as long as its own.
  Recipe recipe_for(double effort, double step_cost = 1) const {
    const Session& session = workshop_.session();
    Recipe recipe = session.recipe();
    const Index steps = recipe.epochs * (session.images(kTrain).size() / recipe.batch);
    recipe.steps = steps > 0 ? std::max<Index>(1, std::lround(static_cast<double>(steps) * effort / step_cost)) : 0;
    const double all = options_.method == Method::heuristic ? 1 + options_.effort * static_cast<double>(model_.tasks.size() - 1) : 0;
    recipe.seconds *= effort * kShareOfTime / std::max(all + kProbeEffort, kShareOfTime);
    return recipe;
  }

  void probe() {
    const Session& session = workshop_.session();
    workshop_.announce("measuring how the tasks get along");
    workshop_.train("probe", model_, recipe_for(kProbeEffort));
    affinities_ = measure_affinities(model_, session.images(kTrain), session.recipe(), session.device());
  }

  // Algorithm 3.
  void predict_all() {
    const Regressor gain_of = fit_gain(options_.predictor, options_.experience, options_.dataset);
    while (!tree_.is_complete()) {
      const std::vector<Branch> branches = affordable_options();
      for (const Branch& branch : branches) trials_.push_back(describe(branch));
      const auto rivals = std::span(trials_).last(branches.size());
      const double reference = gain_of(rivals.back().features);
      for (BranchTrial& trial : rivals) trial.gain = gain_of(trial.features) - reference;
      choose(rivals, branches);
    }
  }

  // Algorithm 1.
  void try_all() {
    Model trunk = model_;
    trunk.tasks.resize(options_.trunk_learns_all ? model_.tasks.size() : 1);
    trunk.network.outputs.resize(trunk.tasks.size());
    workshop_.announce("training the trunk");
    workshop_.train("trunk", trunk, recipe_for(1));

    for (TreeNetwork network(tree_); !tree_.is_complete(); log()) {
      for (const Parameter& p : network.graph().parameters()) p.set_frozen(true);
      const std::vector<Branch> branches = spread(affordable_options(), options_.candidates);
      std::vector<TreeNetwork> candidates;
      for (const Branch& branch : branches) {
        candidates.push_back(network.with(branch));
        trials_.push_back(describe(branch));
      }
      const auto rivals = std::span(trials_).last(branches.size());
      race(candidates, rivals);
      network = candidates[choose(rivals, branches)];
    }
  }

  /// Successive halving. The rival that shares the most costs next to nothing, and stays in as the others' yardstick.
  void race(const std::vector<TreeNetwork>& candidates, std::span<BranchTrial> rivals) {
    std::vector<std::size_t> running(candidates.size());
    std::iota(running.begin(), running.end(), 0);
    for (Index round = 1; round <= options_.rounds; ++round) {
      const Scores scores = train_together(candidates, running, round);
      for (std::size_t i = 0; i < running.size(); ++i) {
        BranchTrial& trial = rivals[running[i]];
        trial.rounds = round;
        trial.accuracy = scores.tasks[i].merit();
        trial.gain = *trial.accuracy - scores.tasks.back().merit();
      }
      log();
      const std::size_t yardstick = running.back();
      running.pop_back();
      std::ranges::stable_sort(running, std::greater(), [&](std::size_t i) { return score_of(rivals[i]); });
      running.resize((running.size() + kKeptOneIn - 1) / kKeptOneIn);
      running.push_back(yardstick);
    }
  }

  /// As heads of one model, so that one pass through the frozen layers serves them all.
  Scores train_together(const std::vector<TreeNetwork>& candidates, const std::vector<std::size_t>& running, Index round) {
    const std::size_t task = tree_.next_task();
    Model all{model_.architecture, {model_.network.inputs}, model_.preprocessing};
    double macs = static_cast<double>(tree_.cost().macs) / 3;  // The frozen layers have no backward pass.
    for (const std::size_t i : running) {
      all.network.outputs.push_back(candidates[i].output(task));
      all.tasks.push_back(model_.tasks[task]);
      macs += static_cast<double>(candidates[i].tree().cost_of(task).macs);
    }
    const double step_cost = macs / static_cast<double>(Tree(backbone_).completed().cost().macs);
    Recipe recipe = options_.effort > 0 ? recipe_for(options_.effort / static_cast<double>(options_.rounds), step_cost) : recipe_for(1);
    if (options_.trunk_learns_all) recipe.schedule.peak *= kTuningRate;
    workshop_.announce(fmt::format("trying {} places for {}", running.size(), model_.tasks[task].name));
    workshop_.train(fmt::format("task{}-round{}", task + 1, round), all, recipe);
    return workshop_.validate(all);
  }

  const Backbone& backbone_;
  const Model& model_;
  Workshop& workshop_;
  const BranchOptions& options_;
  Tree tree_;
  std::vector<BranchTrial> trials_;
  std::vector<std::vector<Affinity>> affinities_;
};

}  // namespace

void check_branch_search(const Backbone& backbone, const Session& session, const BranchOptions& options) {
  const std::vector<Task>& tasks = backbone.model().tasks;
  if (tasks.size() < 2) throw InputError("the data has only the task '{}', and branching needs two; use `shohin train`", tasks[0].name);
  const bool separate = options.method == Method::separate;
  const Tree least = separate ? separate_tree(backbone) : Tree(backbone).completed(options.limits);
  options.budget.require(least.cost(), separate ? "a network for each task" : "the tree that shares the most",
                         "choose a narrower --model or a smaller --size");
  if (options.method == Method::predictive) fit_gain(RegressorKind::linear, options.experience, options.dataset);
  if (options.method != Method::heuristic) return;
  if (options.effort == 0 && session.recipe().epochs == 0) throw InputError("whole trainings of each candidate cannot keep to --time; give --effort or --epochs");
  for (std::size_t t = 1; t < tasks.size(); ++t) {
    if (std::ranges::none_of(session.dataset().splits[kVal], [&](const Sample& s) { return is_known(s.labels[t]); }))
      throw InputError("the heuristic chooses on val, which has no label for '{}'; raise --val-fraction", tasks[t].name);
  }
}

BranchResult search_branches(const Backbone& backbone, Workshop& workshop, const BranchOptions& options) {
  check_branch_search(backbone, workshop.session(), options);
  return Search(backbone, workshop, options).run();
}

}  // namespace shohin
