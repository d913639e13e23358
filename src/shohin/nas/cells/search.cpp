#include "shohin/nas/cells/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "shohin/core/host.h"
#include "shohin/model/model_file.h"
#include "shohin/nas/cells/forecast.h"
#include "shohin/nas/cells/measurement.h"
#include "shohin/nas/cells/trial_queue.h"
#include "shohin/nn/head.h"
#include "shohin/train/model_source.h"

namespace shohin {
namespace {

using Stage = CellTrial::Stage;

Index count(const CellResult& result, Stage stage) {
  return std::ranges::count(result.trials, stage, &CellTrial::stage);
}

bool has_tried(const CellResult& result, const Composition& c) {
  return std::ranges::count(result.trials, c, &CellTrial::composition) > 0;
}

/// What another composition may well be spared ends only this trial.
void noting_failure(CellTrial& trial, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::range_error& divergence) {
    trial.failure = divergence.what();
  } catch (const MemoryError& error) {
    trial.failure = error.what();
  } catch (const std::bad_alloc&) {
    trial.failure = "out of memory";
  }
  if (!trial.failure.empty()) trial.merit.reset();
}

}  // namespace

CellSearch::CellSearch(const Session& session, CellOptions options)
    : session_(session),
      options_(std::move(options)),
      genotype_(find_genotype(options_.genotype, read_genotype)),
      space_(make_space()),
      has_sensors_(EnergyMeter({.gpus = false}).has_sensors()) {
  if (session.images(kVal).size() == 0)
    throw InputError("the search chooses on val, which is empty; raise --val-fraction");
}

CellSpace CellSearch::make_space() const {
  const GridRule& rule = options_.rule;
  if (options_.space == CellOptions::Space::free)
    return {std::ranges::max(rule.channels), std::ranges::max(rule.depths)};
  if (options_.space == CellOptions::Space::paper) return CellSpace(paper_grid());
  std::vector<Composition> members =
      grid(rule, [&](const Composition& c) { return summarise(model_of(c).network.outputs).total.params; });
  if (members.empty()) throw InputError("the grid is empty; lower --least-depth, or raise --balance or --size-limit");
  return CellSpace(std::move(members));
}

Model CellSearch::model_of(const Composition& composition) const {
  Model model = session_.model();
  model.architecture = options_.family() + composition.to_string();
  model.network = new_network(ZooNetwork::of_cells(genotype_, composition), model.preprocessing, model.tasks,
                              session_.recipe().seed);
  for (std::size_t t = 0; t < model.tasks.size(); ++t) scale_to_labels(model, t, session_.images(kTrain));
  return model;
}

Composition CellSearch::least() const {
  std::vector<Composition> all = space_.members();
  if (all.empty()) return {{4, 4, 4}, {0, 0, 0}};
  std::ranges::stable_sort(all, {}, rough_work);
  const auto found =
      std::ranges::find_if(all, [&](const Composition& c) { return options_.budget.admits(model_of(c).network); });
  return found != all.end() ? *found : all[0];
}

void CellSearch::require_budget() const {
  const Model model = model_of(least());
  options_.budget.require(model.network, model.architecture,
                          "choose a smaller --size, or a space with smaller networks");
}

CellResult CellSearch::empty_result() const {
  const std::vector<Task>& tasks = session_.model().tasks;
  const std::string_view metric = tasks.size() == 1 && tasks[0].has_classes() ? main_metric(tasks[0]) : "merit";
  return {options_.family(), std::string(metric), options_.budget.board.description(), options_.budget.board.basis()};
}

CellResult CellSearch::list() const {
  CellResult result = empty_result();
  const bool is_free = space_.members().empty();
  for (const Composition& c : is_free ? first_generation(space_, options_.evolution) : space_.members()) {
    const Graph network = model_of(c).network;
    const Cost cost = summarise(network.outputs).total;
    const Stage planned = options_.method == CellOptions::Method::grid ? Stage::full : Stage::brief;
    CellTrial& trial = result.trials.emplace_back(c, options_.budget.admits(network) ? planned : Stage::over_budget,
                                                  Demands{cost.params, cost.macs});
    if (options_.budget.seconds || !options_.budget.board.device())
      trial.demands.seconds = options_.budget.board.latency(network);
  }
  return result;
}

std::string CellSearch::description() const {
  const ImageSize size = session_.model().preprocessing.size;
  const GridRule& rule = options_.rule;
  const std::string members = space_.members().empty()
                                  ? fmt::format("up to {} channels and {} normal cells",
                                                std::ranges::max(rule.channels), std::ranges::max(rule.depths))
                                  : fmt::format("{} compositions", space_.members().size());
  return fmt::format("{} cells at {}x{}: {} over {}", options_.genotype, size.width, size.height,
                     CellOptions::kMethodNames.at(static_cast<std::size_t>(options_.method)), members);
}

/// For the trials. The rest is for measuring the models, and for scoring the best.
double CellSearch::seconds_for_trials(const CellResult& result) const {
  const double all = options_.evolution.seconds.value_or(session_.recipe().seconds);
  const Index models = session_.recipe().epochs > 0                   ? count(result, Stage::full) + 1
                       : options_.method == CellOptions::Method::grid ? std::ssize(space_.members())
                                                                      : options_.evolution.finalists;
  return all - std::min(0.01 * all + static_cast<double>(models) * seconds_to_measure(has_sensors_), all / 3);
}

/// Where the trainings share the time. Were later ones shorter, they would only seem worse, so there are fewer instead.
double CellSearch::brief_seconds(const CellResult& result) const {
  const EvolutionOptions& e = options_.evolution;
  return ranks() * seconds_for_trials(result) /
         (static_cast<double>(e.finalists) / e.brief_share + static_cast<double>(e.briefs));
}

std::optional<Proposal> CellSearch::propose(const CellResult& result) const {
  if (options_.method == CellOptions::Method::grid) {
    std::vector<Composition> left = space_.members();
    std::erase_if(left, [&](const Composition& c) { return has_tried(result, c); });
    if (left.empty()) return std::nullopt;
    // With the largest first, the ranks end together.
    return Proposal{ranks() > 1 ? std::ranges::max(left, {}, rough_work) : left[0], Stage::full};
  }
  // Under a tight budget, the search must start from something that fits.
  if (!result.trials.empty() && count(result, Stage::over_budget) == std::ssize(result.trials)) {
    if (const Composition smallest = least(); !has_tried(result, smallest)) return Proposal{smallest, Stage::brief};
  }
  const double left = seconds_for_trials(result) - session_.seconds();
  EvolutionOptions evolution = options_.evolution;
  double overhead = ranks() * (evolution.seconds.value_or(0) - left);
  if (evolution.seconds) *evolution.seconds *= ranks();
  for (const CellTrial& trial : result.trials) overhead -= trial.seconds;
  const bool shares_time = session_.recipe().epochs == 0;
  if (shares_time && count(result, Stage::brief) > 0 &&
      ranks() * session_.seconds() > brief_seconds(result) * static_cast<double>(evolution.briefs))
    evolution.briefs = 0;
  const bool is_late = (shares_time || evolution.seconds) && left <= 0;
  const std::optional<Proposal> next =
      is_late ? std::nullopt : next_trial(space_, options_.budget, evolution, result.trials, overhead);
  if (next || count(result, Stage::full) > 0 || std::ranges::any_of(result.trials, &CellTrial::is_under_way))
    return next;
  // However short the time, a search without a model would help nobody.
  std::vector<CellTrial> trained = result.trials;
  std::erase_if(trained, [](const CellTrial& t) { return !t.merit; });
  const auto quickest = std::ranges::min_element(trained, {}, &CellTrial::seconds);
  if (quickest != trained.end()) return Proposal{quickest->composition, Stage::full};
  return result.trials.empty() ? std::optional(Proposal{first_generation(space_, options_.evolution)[0], Stage::full})
                               : std::nullopt;
}

/// 0 is no limit.
double CellSearch::seconds_for(Stage stage, const CellResult& result) const {
  constexpr double kInstant = 1e-3;
  const EvolutionOptions& e = options_.evolution;
  const double left = std::max(kInstant, seconds_for_trials(result) - session_.seconds());
  // A training of so many epochs is cut short only where it would take the time of all the others.
  if (session_.recipe().epochs > 0) return !e.seconds ? 0 : stage == Stage::brief ? left / 8 : left;
  if (stage == Stage::brief) return brief_seconds(result);
  const Index remaining = options_.method == CellOptions::Method::grid
                              ? std::ssize(space_.members()) - std::ssize(result.trials)
                              : e.finalists - count(result, Stage::full);
  const auto others = static_cast<double>(std::ranges::count_if(result.trials, &CellTrial::is_under_way));
  // The other ranks still have about half of their trials to do.
  return left / std::max(1.0, std::round((static_cast<double>(remaining) + others / 2) / ranks()));
}

CellTrial CellSearch::appraise(const Proposal& proposal, const CellResult& result) const {
  const Budget& budget = options_.budget;
  CellTrial trial{proposal.composition, proposal.stage};
  if (const auto known = std::ranges::find(result.trials, trial.composition, &CellTrial::composition);
      known != result.trials.end()) {
    trial.demands = known->demands;
    return trial;
  }
  noting_failure(trial, [&] {
    const Graph network = model_of(trial.composition).network;
    const Cost cost = summarise(network.outputs).total;
    trial.demands = {cost.params, cost.macs};
    if (budget.load(trial.demands) <= 1)
      trial.demands = {cost.params, cost.macs, budget.board.latency(network), Board::memory(network)};
    if (budget.load(trial.demands) > 1) trial.stage = Stage::over_budget;
  });
  return trial;
}

void CellSearch::train(CellTrial& trial, Workshop& workshop, const std::function<void()>& between_steps) const {
  const ImageCache& val = session_.images(kVal);
  Recipe recipe = session_.recipe();
  recipe.ranks = alone();
  recipe.seconds = std::exchange(trial.seconds, 0);
  if (trial.stage == Stage::brief) recipe.steps = session_.shortened_recipe(options_.evolution.brief_share).steps;
  noting_failure(trial, [&] {
    Model model = model_of(trial.composition);
    trial.seconds = workshop.train(trial.checkpoint_name(), model, recipe, val.size(), between_steps);
    const Stopwatch watch;
    trial.merit = workshop.validate(model).merit();
    trial.seconds += watch.seconds();
    if (std::isnan(*trial.merit))
      throw InputError("the search chooses on val, which has no labels; raise --val-fraction");
    if (!trial.has_model()) return;
    choose_thresholds(model, val, session_.device());
    save_model(model, workshop.folder().path() / trial.model_file());
  });
}

bool CellSearch::begin_trial(CellResult& result) const {
  const std::optional<Proposal> proposal = propose(result);
  if (!proposal) return false;
  CellTrial trial = appraise(*proposal, result);
  if (trial.is_under_way()) trial.seconds = seconds_for(trial.stage, result);
  result.trials.push_back(trial);
  return true;
}

CellResult CellSearch::run(Workshop& workshop) const {
  const RunFolder& folder = workshop.folder();
  CellResult result = folder.has(kCellResultFile) ? load_result(folder.path()) : empty_result();
  const bool leads = session_.ranks().leads();
  if (session_.ranks().any(folder.has(RunFolder::kModelFile))) return result;
  std::filesystem::create_directory(folder / RunFolder::kModelsFolder);
  if (leads && options_.method == CellOptions::Method::grid && options_.budget.is_set() && result.trials.empty()) {
    for (const Composition& member : space_.members()) {  // So that the others share all the time.
      if (const CellTrial t = appraise({member, Stage::full}, result); t.stage == Stage::over_budget)
        result.trials.push_back(t);
    }
  }
  TrialQueue(result, workshop, [&](CellResult& so_far) {
    return begin_trial(so_far);
  }).run([&](CellTrial& trial, const std::function<void()>& between_steps) { train(trial, workshop, between_steps); });
  if (!leads) return result;
  if (std::ranges::none_of(result.trials, &CellTrial::has_model)) {
    const auto failed = std::ranges::find_if(result.trials, [](const CellTrial& t) { return !t.failure.empty(); });
    if (failed == result.trials.end())
      throw BudgetError("none of the compositions that were tried meets the budget; raise it a little");
    throw std::runtime_error(
        fmt::format("no training succeeded. {} failed: {}", result.name_of(*failed), failed->failure));
  }
  workshop.announce("measuring the models");
  measure_models(result, folder.path(), options_.budget.board, options_.energy);
  save_result(result, folder.path());
  return result;
}

}  // namespace shohin
