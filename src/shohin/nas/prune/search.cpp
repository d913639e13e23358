#include "shohin/nas/prune/search.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "shohin/model/json.h"
#include "shohin/nas/loss_probe.h"

namespace shohin {
namespace {

constexpr Index kImagesToJudgeBy = 64;
/// Of a mutation, in halvings. Wider ones fit the judge's few images, and fine-tune worse.
constexpr double kSpread = 0.15;
constexpr double kOctaves = 9;  // From keeping all, at 1 in the cube, down to 0.

Position position_of(KeepRatios keep) {
  for (double& x : keep) x = 1 + std::log2(x) / kOctaves;
  return keep;
}

KeepRatios ratios_at(Position position) {
  for (double& x : position) x = std::exp2((x - 1) * kOctaves);
  return position;
}

/// How far the layers are thinned, in halvings, on average. What a layer can learn back depends on the weights that it
/// has left, which a loss before any fine-tuning does not show (Cai et al., 2022).
double starvation(const KeepRatios& keep) {
  double total = 0;
  for (const double ratio : keep) total -= std::log2(ratio);
  return total / static_cast<double>(keep.size());
}

/// The loss on the same few training batches. One plan serves all candidates. It runs in training mode, so each batch
/// norm has the statistics of the pruned network.
class Judge {
 public:
  Judge(const Session& session, const std::vector<PrunableLayer>& layers)
      : layers_(layers),
        batches_(std::max<Index>(1, kImagesToJudgeBy / session.recipe().batch)),
        probe_(session.model(), session.images(kTrain), session.recipe(), {}),
        plan_(compile(session.device(), {probe_.total()}, {.mode = Mode::training})) {
    for (const PrunableLayer& layer : layers) {
      const std::vector<float> scores = layer.importances();
      std::vector<std::int32_t>& order = orders_.emplace_back(scores.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(), [&](std::int32_t i) { return scores[i]; });
      weights_.push_back(layer.weight().read());
    }
  }

  Index batches() const { return batches_; }

  /// With each ratio raised to `severity`.
  double loss_at(const KeepRatios& keep, double severity) {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      std::vector<float> values(weights_[i].size());
      for (const std::int32_t kept : std::span(orders_[i]).first(layers_[i].kept_at(std::pow(keep[i], severity))))
        values[kept] = weights_[i][kept];
      layers_[i].weight().write(std::move(values));
    }
    double total = 0;
    for (Index step = 0; step < batches_; ++step) {
      plan_.resume_after(step);  // Every candidate gets the same dropout.
      probe_.run(plan_, step);
      total += plan_.item(probe_.total());
    }
    return total / static_cast<double>(batches_);
  }

 private:
  const std::vector<PrunableLayer>& layers_;
  Index batches_;
  LossProbe probe_;
  Plan plan_;
  std::vector<std::vector<std::int32_t>> orders_;  // The most important first.
  Snapshot weights_;
};

/// Pruned all at once to a tenth, any network may be as good as a guess, and its loss says nothing of how it will
/// recover. So candidates are judged part of the way there, as far as the best rule's loss is still under halfway.
double telling_severity(Judge& judge, const std::vector<KeepRatios>& rules, const KeepRatios& least) {
  const double halfway = std::midpoint(judge.loss_at(least, 0), judge.loss_at(least, 1));
  for (const double severity : {1.0, 0.7}) {
    if (std::ranges::any_of(rules, [&](const KeepRatios& keep) { return judge.loss_at(keep, severity) < halfway; }))
      return severity;
  }
  return 0.5;
}

/// Three epochs' worth, as a forward pass takes a third of a step. Under a time limit, a quarter of that at the most.
Index affordable_candidates(const Session& session, Judge& judge, const KeepRatios& any) {
  const Recipe& recipe = session.recipe();
  const Index usual = std::clamp<Index>(9 * (session.images(kTrain).size() / recipe.batch) / judge.batches(), 40, 600);
  if (recipe.seconds == 0) return usual;
  const double in_time = session.ranks().decided([&] {
    const Stopwatch watch;
    judge.loss_at(any, 1);
    return recipe.seconds / 4 / watch.seconds() * session.ranks().size();
  });
  return std::clamp<Index>(std::lround(in_time), 5, usual);
}

}  // namespace

Allowance allowance_for(const Graph& network, const std::vector<PrunableLayer>& layers, const Cost& before,
                        const PruneOptions& options) {
  Cost rest = summarise(network.outputs).total;
  Cost least;
  for (const PrunableLayer& layer : layers) {
    rest += {.params = -layer.size(), .macs = -layer.size() * layer.uses()};
    least += {.params = layer.kept_at(layer.least_keep()), .macs = layer.kept_at(layer.least_keep()) * layer.uses()};
  }
  const auto fewer = [](Index count, double times) { return static_cast<Index>(static_cast<double>(count) / times); };
  Allowance allowance(layers, fewer(before.params, options.params) - rest.params,
                      fewer(before.macs, options.macs) - rest.macs);
  if (!layers.empty() && allowance.admits(allowance.least())) return allowance;
  least += rest;
  throw BudgetError(
      fmt::format("the targets cannot be met. With a weight left for each output, the model has {:.3g} times fewer "
                  "parameters and {:.3g} times fewer MACs",
                  static_cast<double>(before.params) / static_cast<double>(least.params),
                  static_cast<double>(before.macs) / static_cast<double>(least.macs)));
}

std::optional<PruningPlan> plan_pruning(const Session& session, const std::vector<PrunableLayer>& layers,
                                        const Allowance& allowance, const PruneOptions& options,
                                        const std::function<bool()>& should_stop) {
  if (options.method >= PruneOptions::kFirstRule)
    return PruningPlan{allowance.by_rule(static_cast<PruningRule>(options.method - PruneOptions::kFirstRule))};
  Minimisation task{.method = static_cast<Metaheuristic>(options.method),
                    .dimensions = layers.size(),
                    .seed = session.recipe().seed,
                    .spread = kSpread / kOctaves};
  std::vector<KeepRatios> rules;
  for (const PruningRule rule : {PruningRule::uniform, PruningRule::global, PruningRule::erk, PruningRule::lamp})
    task.seeds.push_back(position_of(rules.emplace_back(allowance.repaired(allowance.by_rule(rule)))));
  task.seeds.push_back(position_of(rules.emplace_back(allowance.in_equal_parts())));
  const double least_starvation = starvation(rules.back());

  const Parameters parameters = session.model().network.parameters();
  const Snapshot before = snapshot_of(parameters);
  Judge judge(session, layers);
  task.evaluations = options.evaluations ? *options.evaluations : affordable_candidates(session, judge, rules[0]);
  const double severity = telling_severity(judge, rules, allowance.least());
  task.repair = [&](Position& position) { position = position_of(allowance.repaired(ratios_at(position))); };
  task.ranks = session.recipe().ranks;
  const Minimum found = minimise(
      [&](const Position& position) {
        const KeepRatios keep = ratios_at(position);
        return should_stop() ? NAN : judge.loss_at(keep, severity) * std::exp(starvation(keep) - least_starvation);
      },
      task);
  restore(parameters, before);
  if (task.ranks->any(should_stop())) return std::nullopt;
  return PruningPlan{allowance.repaired(ratios_at(found.position)), found.progress,
                     std::min(std::ssize(task.seeds), task.evaluations)};
}

void save_plan(const PruningPlan& plan, const std::filesystem::path& path) {
  write_file_atomically(path, to_text({{"keep", plan.keep}, {"progress", plan.progress}, {"seeds", plan.seeds}}));
}

PruningPlan load_plan(const std::filesystem::path& path) {
  return read_json_file(
      path, [](const Json& json) { return PruningPlan{json.at("keep"), json.at("progress"), json.at("seeds")}; });
}

}  // namespace shohin
