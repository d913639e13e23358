#include "shohin/nas/branches/gain_predictor.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

using Group = std::span<const BranchTrial>;

std::vector<Group> group_rivals(std::vector<BranchTrial>& trials) {
  std::ranges::stable_sort(trials, {},
                           [](const BranchTrial& t) { return std::tie(t.dataset, t.search, t.task, t.layers); });
  std::vector<Group> groups;
  for (auto first = trials.cbegin(); first != trials.cend(); first += std::ssize(groups.back()))
    groups.emplace_back(first, std::find_if_not(first, trials.cend(), [&](const auto& t) { return t.rivals(*first); }));
  return groups;
}

/// `chosen_goodness` gives that of the choice among some rivals.
template <class Choose>
PredictorScore score_choice(std::string name, const std::vector<Group>& groups, double green, Choose chosen_goodness) {
  PredictorScore score{std::move(name)};
  std::map<std::string, double> counts;
  for (const Group rivals : groups) {
    std::vector<double> all;
    for (const BranchTrial& trial : rivals) all.push_back(goodness(trial.gain, trial.depth(), green));
    double& mean = score.regrets[rivals[0].dataset];
    mean += (std::ranges::max(all) - chosen_goodness(rivals, all) - mean) / ++counts[rivals[0].dataset];
  }
  for (const auto& [dataset, regret] : score.regrets) score.regret += regret / static_cast<double>(counts.size());
  return score;
}

}  // namespace

Regressor fit_gain(RegressorKind kind, const std::vector<BranchTrial>& trials,
                   const std::vector<std::string>& left_out) {
  // In points, which suits the support-vector machine's margin of 0.1.
  constexpr double kPoints = 100;
  Examples examples;
  for (const BranchTrial& trial : trials) {
    const auto is_its = [&](const std::string& name) { return lower_case(name) == lower_case(trial.dataset); };
    if (trial.rounds == 0 || std::ranges::any_of(left_out, is_its)) continue;
    examples.features.emplace_back(trial.features.begin(), trial.features.end());
    examples.targets.push_back(kPoints * trial.gain);
  }
  if (examples.targets.empty())
    throw InputError("the trials tables have no trained trial of another dataset to learn from");
  return [regressor = fit(kind, examples)](std::span<const double> features) { return regressor(features) / kPoints; };
}

std::vector<PredictorScore> score_predictors(std::vector<BranchTrial> trials, double green) {
  std::erase_if(trials, [](const BranchTrial& trial) { return trial.rounds == 0; });
  const std::vector<Group> groups = group_rivals(trials);
  std::vector<PredictorScore> scores;
  for (std::size_t kind = 0; kind < kRegressorNames.size(); ++kind) {
    std::map<std::string, Regressor> regressors;
    std::vector<double> gains;
    std::vector<double> predictions;
    scores.push_back(
        score_choice(kRegressorNames[kind], groups, green, [&](Group rivals, const std::vector<double>& all) {
          Regressor& regressor = regressors[rivals[0].dataset];
          if (!regressor) regressor = fit_gain(static_cast<RegressorKind>(kind), trials, {rivals[0].dataset});
          std::vector<double> expected;
          for (const BranchTrial& trial : rivals) {
            gains.push_back(trial.gain);
            expected.push_back(goodness(predictions.emplace_back(regressor(trial.features)), trial.depth(), green));
          }
          return all[std::ranges::max_element(expected) - expected.begin()];
        }));
    scores.back().errors = errors_of(gains, predictions);
  }
  scores.push_back(
      score_choice("last", groups, green, [](Group, const std::vector<double>& all) { return all.back(); }));
  scores.push_back(score_choice("random", groups, green, [](Group, const std::vector<double>& all) {
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  }));
  return scores;
}

}  // namespace shohin
