#include "shohin/nas/prune/keep_ratios.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shohin {
namespace {

/// The largest x in [low, high] at which `holds`, which must hold up to some point, or else `low`.
double largest_where(double low, double high, const std::function<bool(double)>& holds) {
  for (int halving = 0; halving < 32; ++halving)
    (holds(std::midpoint(low, high)) ? low : high) = std::midpoint(low, high);
  return low;
}

/// The largest first.
std::vector<float> ranked_scores(const PrunableLayer& layer, PruningRule rule) {
  std::vector<float> scores = layer.importances();
  std::ranges::sort(scores, std::greater());
  double squares = 1e-30;
  for (float& score : rule == PruningRule::lamp ? std::span(scores) : std::span<float>())
    score = static_cast<float>(score * score / (squares += score * score));
  return scores;
}

}  // namespace

KeepRatios present_ratios(const std::vector<PrunableLayer>& layers) {
  KeepRatios ratios;
  for (const PrunableLayer& layer : layers) {
    const auto zeros = static_cast<double>(std::ranges::count(layer.weight().read(), 0.0F));
    ratios.push_back(std::max(layer.least_keep(), 1 - zeros / static_cast<double>(layer.size())));
  }
  return ratios;
}

KeepRatios Allowance::bounded(const std::function<double(std::size_t)>& keep) const {
  KeepRatios ratios;
  for (const PrunableLayer& layer : layers_) ratios.push_back(std::clamp(keep(ratios.size()), layer.least_keep(), 1.0));
  return ratios;
}

KeepRatios Allowance::least() const {
  return bounded([](std::size_t) { return 0; });
}

Index Allowance::taken_by(const KeepRatios& ratios, int limit) const {
  Index total = 0;
  for (std::size_t i = 0; const PrunableLayer& layer : layers_)
    total += layer.kept_at(ratios[i++]) * (limit == 0 ? 1 : layer.uses());
  return total;
}

void Allowance::tighten_to(const KeepRatios& ratios) {
  for (const int limit : {0, 1}) limits_.at(limit) = std::min(limits_.at(limit), taken_by(ratios, limit));
}

bool Allowance::admits(const KeepRatios& ratios) const { return meets(ratios, 0) && meets(ratios, 1); }

KeepRatios Allowance::by_rule(PruningRule rule) const {
  std::vector<std::vector<float>> scores;
  for (const PrunableLayer& layer : layers_) {
    if (rule == PruningRule::global || rule == PruningRule::lamp) scores.push_back(ranked_scores(layer, rule));
  }
  const auto at = [&](double log_generosity) {
    const double generosity = std::exp(log_generosity);
    return bounded([&](std::size_t i) {
      const Shape& shape = layers_[i].weight().shape();
      const auto size = static_cast<double>(layers_[i].size());
      if (rule == PruningRule::uniform) return generosity;
      if (rule == PruningRule::erk) return generosity * std::accumulate(shape.begin(), shape.end(), 0.0) / size;
      return static_cast<double>(std::ranges::upper_bound(scores[i], 1 / generosity, std::greater()) -
                                 scores[i].begin()) /
             size;
    });
  };
  return at(largest_where(-60, 60, [&](double x) { return admits(at(x)); }));
}

KeepRatios Allowance::in_equal_parts() const {
  KeepRatios best = least();
  const auto log_product = [](const KeepRatios& ratios) {
    return std::transform_reduce(ratios.begin(), ratios.end(), 0.0, std::plus(), [](double x) { return std::log(x); });
  };
  constexpr int kMixes = 64;  // Of the two limits' prices.
  for (int mix = 0; mix <= kMixes; ++mix) {
    const auto at = [&](double log_part) {
      return bounded([&](std::size_t i) {
        const double price = std::lerp(1 / static_cast<double>(limits_[0]),
                                       static_cast<double>(layers_[i].uses()) / static_cast<double>(limits_[1]),
                                       static_cast<double>(mix) / kMixes);
        return std::exp(log_part) / (price * static_cast<double>(layers_[i].size()));
      });
    };
    best = std::ranges::max(best, at(largest_where(-30, 1, [&](double x) { return admits(at(x)); })), {}, log_product);
  }
  return best;
}

KeepRatios Allowance::repaired(const KeepRatios& given) const {
  constexpr double kReach = 3;  // A tilt goes no further, as a logarithm.
  const double uses = static_cast<double>(limits_[1]) / static_cast<double>(limits_[0]);
  std::array<double, 2> tilts{};
  const auto at = [&](double all = 0) {
    return bounded([&](std::size_t i) {
      const auto own = static_cast<double>(layers_[i].uses());
      return given[i] * std::exp(all + std::lerp(tilts[0], tilts[1], own / (own + uses)));
    });
  };
  for (int round = 0; round < 12; ++round) {
    const int limit = round % 2;
    tilts.at(limit) = largest_where(-kReach, kReach, [&](double x) { return tilts.at(limit) = x, meets(at(), limit); });
  }
  return at(largest_where(-30, kReach, [&](double x) { return admits(at(x)); }));
}

}  // namespace shohin
