#include "shohin/nas/cells/forecast.h"

#include <cmath>

namespace shohin {
namespace {

using Stage = CellTrial::Stage;

/// The sum over the cells of width^power, each block counting `shrink` times less than the one before.
double over_cells(const Composition& c, double power, double shrink) {
  constexpr std::array kOtherLayers{0.7, 1.0, 0.5};  // The stem and the reduction cells, in normal cells.
  double sum = 0;
  for (int i = 0; i < 3; ++i)
    sum += (static_cast<double>(c.depths[i]) + kOtherLayers[i]) * std::pow(c.widths[i], power) / std::pow(shrink, i);
  return sum;
}

/// Measured from a middling network, in units by which networks differ a good deal.
std::vector<double> features_of(const Composition& c) {
  const Composition middling = Composition::doubling(12, {1, 1, 1});
  std::vector<double> features;
  // Weights, multiply-adds and activations.
  for (const auto& [power, shrink] : {std::pair{2, 1}, {2, 4}, {1, 4}})
    features.push_back(2 * std::log(over_cells(c, power, shrink) / over_cells(middling, power, shrink)) / power);
  for (int i = 0; i < 3; ++i) {
    features.push_back(std::log(static_cast<double>(c.widths[i]) / static_cast<double>(middling.widths[i])));
    features.push_back(std::log(static_cast<double>(c.depths[i] + 1) / 2));
  }
  return features;
}

/// `target` gives nothing for a trial that has none.
template <class Target>
GaussianProcess learn(std::span<const CellTrial> trials, Target target) {
  Examples examples;
  for (const CellTrial& trial : trials) {
    const std::optional<double> value = target(trial);
    if (!value || !std::isfinite(*value)) continue;
    examples.features.push_back(features_of(trial.composition));
    examples.targets.push_back(*value);
  }
  return GaussianProcess(std::move(examples));
}

std::optional<double> merit_at(Stage stage, const CellTrial& t) { return t.stage == stage ? t.merit : std::nullopt; }

}  // namespace

double rough_work(const Composition& c) { return over_cells(c, 2, 4); }

Forecast::Forecast(std::span<const CellTrial> trials, const Budget& budget, double brief_share)
    : has_budget_(budget.is_set()),
      params_(learn(trials, [](const CellTrial& t) { return std::log(t.demands.params); })),
      latency_(learn(trials, [](const CellTrial& t) { return std::log(t.demands.seconds); })),
      seconds_(learn(trials,
                     [&](const CellTrial& t) {
                       return std::log(t.merit ? t.seconds / (t.stage == Stage::brief ? brief_share : 1) : 0);
                     })),
      load_(learn(trials, [&](const CellTrial& t) { return std::log(budget.load(t.demands)); })),
      brief_(learn(trials, [](const CellTrial& t) { return merit_at(Stage::brief, t); })),
      gain_(learn(trials, [&](const CellTrial& t) {
        return merit_at(Stage::full, t).value_or(NAN) - brief_(features_of(t.composition)).mean;
      })) {}

Forecast::Outlook Forecast::operator()(const Composition& c) const {
  const std::vector<double> x = features_of(c);
  const GaussianProcess::Belief brief = brief_(x);
  const GaussianProcess::Belief gain = gain_(x);
  return {.brief = brief,
          .full = {brief.mean + gain.mean, gain.deviation},
          .log_params = params_(x).mean,
          .log_latency = latency_(x).mean,
          .seconds = std::exp(seconds_(x).mean),
          .load = has_budget_ ? std::exp(load_(x).mean) : 0};
}

}  // namespace shohin
