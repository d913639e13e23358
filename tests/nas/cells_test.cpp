#include <cmath>
#include <set>

#include "nas/published_cells.h"
#include "shohin/nas/cells/evolution.h"
#include "shohin/nas/cells/forecast.h"
#include "shohin/nas/pareto.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using Stage = CellTrial::Stage;

Index params_of(const Composition& c) {
  return summarise(find_in_zoo("snas:" + c.to_string())->build(3, 32, 32, 10).outputs).total.params;
}

TEST_CASE("the paper's space is its 54 networks, with their exact sizes") {
  std::set<Composition> published;
  for (const PublishedCells& row : kPublishedCells)
    CHECK(params_of(*published.insert(Composition::parse(row.composition)).first) == row.params);
  CHECK(published.size() == 54);
  CHECK(std::ranges::equal(paper_grid(), published));
}

TEST_CASE("the paper's rule gives its networks and 5-5-8") {
  std::vector<Composition> more;
  std::ranges::set_difference(grid({}, params_of), paper_grid(), std::back_inserter(more));
  CHECK(more ==
        std::vector{Composition::parse("12@5-5-8"), Composition::parse("24@5-5-8"), Composition::parse("36@5-5-8")});
  const auto weightless = [](const Composition&) { return 0; };
  CHECK(grid({.channels = {4}}, weightless).size() == 21);
  CHECK(grid({.channels = {4}, .distance = 0}, weightless).size() == 43);
  CHECK(grid({.channels = {4}, .balance = 99, .distance = 0}, weightless).size() == 91);
}

TEST_CASE("the front of the published results is that of brute force") {
  CellResult result;
  std::set<Composition> expected;
  for (const PublishedCells& a : kPublishedCells) {
    const Composition composition = Composition::parse(a.composition);
    result.trials.push_back({.composition = composition,
                             .demands = {a.params, 0, a.seconds},
                             .watts = Reading{a.watts},
                             .merit = a.accuracy});
    const auto beats_it = [&](const PublishedCells& b) {
      return &a != &b && b.accuracy >= a.accuracy && b.params <= a.params && b.seconds <= a.seconds &&
             b.watts <= a.watts;
    };
    if (std::ranges::none_of(kPublishedCells, beats_it)) expected.insert(composition);
  }
  std::set<Composition> found;
  for (const CellTrial& trial : result.front()) found.insert(trial.composition);
  CHECK(found == expected);
  CHECK((found.contains(Composition::parse("12@3-9-6")) && found.contains(Composition::parse("12@8-8-2"))));
  CHECK(best_of(result.front({.params = 1'000'000})).composition.to_string() == "24@8-6-4");
  result.trials[0].watts.reset();
  CHECK(result.front().size() < found.size());
}

TEST_CASE("the hypervolume equals a count of the dominated cells") {
  Random random(0, "hypervolume");
  for (int round = 0; round < 30; ++round) {
    std::vector<Objectives> points(random.integer(0, 9));
    for (Objectives& point : points) {
      while (point.size() < 3) point.push_back(static_cast<double>(random.integer(0, 7)));
    }
    double cells = 0;
    for (int cell = 0; cell < 6 * 6 * 6; ++cell) {
      const std::array at{cell % 6, cell / 6 % 6, cell / 36};
      cells +=
          std::ranges::any_of(points, [&](const Objectives& p) { return std::ranges::equal(p, at, std::less_equal()); })
              ? 1
              : 0;
    }
    CHECK(hypervolume(points, {6, 6, 6}) == cells);
  }
}

TEST_CASE("a Gaussian process follows a curve, and is less sure away from its examples") {
  Examples examples;
  for (int i = -8; i <= 8; ++i)
    examples.features.push_back({i / 4.0}), examples.targets.push_back(5 + std::sin(i / 4.0));
  const GaussianProcess process(examples);
  CHECK(process(std::array{0.6}).mean == doctest::Approx(5 + std::sin(0.6)).epsilon(0.005));
  CHECK(process(std::array{6.0}).deviation > 10 * process(std::array{0.6}).deviation);
}

/// A made-up world, in which only the middle block helps, and a network with many cells fails.
std::vector<CellTrial> evolve(const Budget& budget) {
  const CellSpace space(36, 18);
  std::vector<CellTrial> trials;
  while (const auto next = next_trial(space, budget, {}, trials)) {
    const Composition& c = next->composition;
    CellTrial trial{.composition = c,
                    .stage = next->stage,
                    .demands = {std::lround(20 * rough_work(c)), 1, 1e-6 * rough_work(c)},
                    .seconds = 1};
    if (budget.load(trial.demands) > 1) trial.stage = Stage::over_budget;
    if (trial.stage != Stage::over_budget && c.depths[0] < 3)
      trial.merit = 1 - 1 / std::sqrt(c.widths[1] * (c.depths[1] + 1)) - (trial.stage == Stage::brief ? 0.1 : 0);
    trials.push_back(trial);
  }
  return trials;
}

TEST_CASE("evolution keeps to its counts and its budget, tries nothing twice, and finds what helps") {
  const Budget budget{.params = 20'000};
  const std::vector<CellTrial> trials = evolve(budget);
  CHECK(std::ranges::count(trials, Stage::brief, &CellTrial::stage) == 24);
  CHECK(std::ranges::count(trials, Stage::full, &CellTrial::stage) == 10);
  std::set<std::pair<Composition, Stage>> tried;
  for (const CellTrial& trial : trials) CHECK(tried.emplace(trial.composition, trial.stage).second);
  const std::vector<CellTrial> front = CellResult{.trials = trials}.front();
  CHECK(front.size() >= 5);
  const Composition best = best_of(front).composition;
  CHECK(best.depths[1] > best.depths[0] + best.depths[2]);
}

}  // namespace
}  // namespace shohin::test
