#include "shohin/nas/cells/evolution.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "shohin/nas/cells/forecast.h"
#include "shohin/nas/pareto.h"

namespace shohin {
namespace {

using Stage = CellTrial::Stage;

constexpr Index kFounders = 6;
constexpr int kOffspring = 300;
constexpr double kBriefShareOfTime = 0.25;
constexpr double kOptimism = 1;  // In standard deviations of the forecast.

/// A composition that might be trained next, with what may be hoped of it.
struct Prospect {
  Composition composition;
  Objectives point;
  double seconds;
};

/// Size and latency count by their ratios, so a small network's halving is worth a large one's.
Objectives point_of(const CellTrial& t) {
  return {-t.merit.value_or(0), std::log(t.demands.params), std::log(t.demands.seconds)};
}

class Generation {
 public:
  Generation(const CellSpace& space, const Budget& budget, const EvolutionOptions& options,
             std::span<const CellTrial> trials, Stage stage)
      : options_(options) {
    std::set<Composition> pool = offspring(space, trials);
    for (const CellTrial& t : trials) pool.insert(t.composition);
    for (const CellTrial& t : trials) {
      if (t.stage == stage || !t.merit) pool.erase(t.composition);
      if (t.stage == stage && t.merit) front_.push_back(point_of(t));
    }
    const Forecast forecast(trials, budget, options.brief_share);
    for (const Composition& c : pool) {
      const Forecast::Outlook outlook = forecast(c);
      // What was measured to fit does, whatever the forecast.
      if (outlook.load > 1 && std::ranges::count(trials, c, &CellTrial::composition) == 0) continue;
      const auto [mean, deviation] = stage == Stage::brief ? outlook.brief : outlook.full;
      prospects_.push_back({c,
                            {-(mean + kOptimism * deviation), outlook.log_params, outlook.log_latency},
                            outlook.seconds * (stage == Stage::brief ? options.brief_share : 1)});
    }
    std::vector<Objectives> all = front_;
    for (const Prospect& p : prospects_) all.push_back(p.point);
    // Measured from the worst of all, every front would look flat, and only the tiniest networks would count.
    std::vector<Objectives> worth_having;
    for (const std::size_t i : pareto_front(all)) worth_having.push_back(all[i]);
    if (!all.empty()) reference_ = reference_beyond(worth_having);
  }

  /// Takes the prospect that adds the most to the front within the time, and counts it as part of that from then on.
  std::optional<Prospect> take_best(double seconds) {
    const double before = hypervolume(front_, reference_);
    return take(seconds, [&](const Prospect& p) {
      std::vector<Objectives> points = front_;
      points.push_back(p.point);
      const double gain = hypervolume(std::move(points), reference_) - before;
      // Where none adds anything, the best merit is the likeliest to surprise.
      return std::pair(gain / (options_.seconds ? p.seconds : 1), -p.point[0]);
    });
  }

  std::optional<Prospect> take_most_accurate(double seconds) {
    return take(seconds, [](const Prospect& p) { return -p.point[0]; });
  }

  void drop_smaller_than(double work) {
    std::erase_if(prospects_, [&](const Prospect& p) { return rough_work(p.composition) < work; });
  }

 private:
  std::set<Composition> offspring(const CellSpace& space, std::span<const CellTrial> trials) const {
    std::vector<Composition> parents;
    for (const Stage stage : {Stage::brief, Stage::full}) {
      std::vector<Composition> trained;
      std::vector<Objectives> points;
      for (const CellTrial& t : trials) {
        if (t.stage == stage && t.merit) trained.push_back(t.composition), points.push_back(point_of(t));
      }
      for (const std::size_t i : pareto_front(points)) parents.push_back(trained[i]);
    }
    Random random(options_.seed, "offspring " + std::to_string(trials.size()));
    const auto parent = [&] { return parents[random.integer(0, std::ssize(parents) - 1)]; };
    std::set<Composition> children;
    for (int i = 0; i < kOffspring; ++i) {
      if (parents.empty() || i % 10 == 0) {
        children.insert(space.draw(random));
      } else {
        const Composition mother = parent();
        children.insert(space.breed(mother, parent(), random));
      }
    }
    return children;
  }

  template <class Worth>
  std::optional<Prospect> take(double seconds, Worth worth) {
    std::vector<std::pair<std::invoke_result_t<Worth, Prospect>, Index>> ranked;
    for (Index i = 0; i < std::ssize(prospects_); ++i) {
      if (prospects_[i].seconds <= seconds) ranked.emplace_back(worth(prospects_[i]), i);
    }
    if (ranked.empty()) return std::nullopt;
    const auto best = prospects_.begin() + std::ranges::max(ranked).second;
    Prospect taken = std::move(*best);
    prospects_.erase(best);
    front_.push_back(taken.point);
    return taken;
  }

  const EvolutionOptions& options_;
  std::vector<Prospect> prospects_;
  std::vector<Objectives> front_;
  Objectives reference_{0, 0, 0};
};

/// A large network starts slowly, so brief trainings underrate it, and no forecast can know by how much. So the full
/// ones go up in size until that stops paying.
std::optional<Prospect> next_larger(Generation generation, std::span<const CellTrial> trials) {
  constexpr double kGrowth = 2.5;
  const Stage stage = std::ranges::count(trials, Stage::full, &CellTrial::stage) > 0 ? Stage::full : Stage::brief;
  const CellTrial& best =
      *std::ranges::max_element(trials, {}, [&](const CellTrial& t) { return std::pair(t.stage == stage, t.merit); });
  const double work = rough_work(best.composition);
  if (std::ranges::any_of(
          trials, [&](const CellTrial& t) { return t.stage == Stage::full && rough_work(t.composition) > work; }))
    return std::nullopt;
  generation.drop_smaller_than(kGrowth * work);
  return generation.take_most_accurate(INFINITY);
}

/// Plans all the full trainings that remain, and starts with the most accurate. Were the cheap ones first, no time
/// might be left for that.
std::optional<Prospect> next_finalist(Generation& generation, Index places, double seconds) {
  std::optional<Prospect> first;
  for (; places > 0; --places) {
    const std::optional<Prospect> planned = generation.take_best(seconds);
    if (!planned) break;
    seconds -= planned->seconds;
    if (!first || planned->point[0] < first->point[0]) first = planned;
  }
  return first;
}

}  // namespace

std::vector<Composition> first_generation(const CellSpace& space, const EvolutionOptions& options) {
  constexpr Index kDraws = 200;
  Random random(options.seed, "founders");
  std::vector<Composition> drawn(kDraws);
  for (Composition& c : drawn) c = space.draw(random);
  std::ranges::stable_sort(drawn, {}, rough_work);
  std::vector<Composition> founders;
  for (Index i = 0; i < kFounders; ++i) founders.push_back(drawn[i * kDraws / kFounders]);
  founders.erase(std::ranges::unique(founders).begin(), founders.end());
  return founders;
}

std::optional<Proposal> next_trial(const CellSpace& space, const Budget& budget, const EvolutionOptions& options,
                                   std::span<const CellTrial> trials, double overhead) {
  constexpr Index kMostRefusals = 200;
  const auto count = [&](Stage stage) { return std::ranges::count(trials, stage, &CellTrial::stage); };
  if (count(Stage::over_budget) > kMostRefusals) return std::nullopt;
  const double all = options.seconds.value_or(INFINITY);
  double spent = overhead;
  for (const CellTrial& trial : trials) spent += trial.seconds;

  if (count(Stage::full) == 0 && count(Stage::brief) < options.briefs &&
      (trials.empty() || spent < kBriefShareOfTime * all)) {
    for (const Composition& founder : first_generation(space, options)) {
      if (std::ranges::count(trials, founder, &CellTrial::composition) == 0) return Proposal{founder, Stage::brief};
    }
    Generation generation(space, budget, options, trials, Stage::brief);
    if (const auto best = generation.take_best(kBriefShareOfTime * all - spent))
      return Proposal{best->composition, Stage::brief};
  }
  const Index places = options.finalists - count(Stage::full);
  if (places <= 0) return std::nullopt;
  Generation generation(space, budget, options, trials, Stage::full);
  const bool may_climb = !options.seconds && !trials.empty() && places > options.finalists / 2;
  std::optional<Prospect> best = may_climb ? next_larger(generation, trials) : std::nullopt;
  // The last place goes to the model that the search hands over.
  if (!best)
    best = places == 1 ? generation.take_most_accurate(all - spent) : next_finalist(generation, places, all - spent);
  return best ? std::optional(Proposal{best->composition, Stage::full}) : std::nullopt;
}

}  // namespace shohin
