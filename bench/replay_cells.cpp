// Replays `search cells` over a table of candidates that were really trained, beside random search at equal cost.
//
//   build/bench/replay_cells bench/cell_table [SHARE_OF_THE_GRID'S_COST] [FIRST_SEED]
//
// The table is two grid searches of one space, in the folders full/ and brief/. Cost is the time that they recorded.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/nas/cells/evolution.h"
#include "shohin/nas/pareto.h"

using namespace shohin;

namespace {

using Trials = std::vector<CellTrial>;
using Stage = CellTrial::Stage;

constexpr int kSeeds = 20;

/// The reference point lies a tenth of the table's range beyond its worst values, or for accuracy at 0.
struct Scale {
  const char* name;
  bool logarithmic, from_zero;
};
constexpr Scale kScales[] = {
    {"linear axes", false, false}, {"logarithmic axes", true, false}, {"linear, accuracy from 0", false, true}};

double seconds_of(const Trials& trials) {
  double total = 0;
  for (const CellTrial& trial : trials) total += trial.seconds;
  return total;
}

/// Of the full trainings, as a share of the table's.
double share_of_hypervolume(const Trials& found, const Trials& table, const Scale& scale) {
  const auto points_of = [&](const Trials& trials) {
    const auto scaled = [&](double value) { return scale.logarithmic ? std::log(value) : value; };
    std::vector<Objectives> points;
    for (const CellTrial& t : trials) {
      if (t.has_model())
        points.push_back(
            {-t.merit.value_or(0), scaled(static_cast<double>(t.demands.params)), scaled(t.demands.seconds)});
    }
    return points;
  };
  const std::vector<Objectives> all = points_of(table);
  Objectives reference = reference_beyond(all);
  if (scale.from_zero) reference[0] = 0;
  return hypervolume(points_of(found), reference) / hypervolume(all, reference);
}

Trials evolve(const Trials& full, const Trials& brief, double seconds, std::uint64_t seed) {
  std::vector<Composition> members;
  for (const CellTrial& trial : full) members.push_back(trial.composition);
  const CellSpace space(members);
  const EvolutionOptions options{.briefs = 500, .finalists = 100, .seconds = seconds, .seed = seed};
  Trials trials;
  while (const std::optional<Proposal> next = next_trial(space, {}, options, trials)) {
    const std::size_t row = std::ranges::find(members, next->composition) - members.begin();
    CellTrial& trial = trials.emplace_back((next->stage == Stage::brief ? brief : full).at(row));
    trial.stage = next->stage;
    trial.demands = full[row].demands;
  }
  if (seconds_of(trials) > seconds) trials.pop_back();  // It was cut off.
  return trials;
}

/// It passes over what no longer fits, as if it knew each cost beforehand.
Trials search_randomly(Trials full, double seconds, std::uint64_t seed) {
  Random(seed, "random search").shuffle(full);
  Trials trials;
  for (const CellTrial& trial : full) {
    if (seconds_of(trials) + trial.seconds <= seconds) trials.push_back(trial);
  }
  return trials;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw InputError("usage: replay_cells TABLE [SHARE] [FIRST_SEED]");
  const Trials full = load_result(std::filesystem::path(argv[1]) / "full").trials;
  const Trials brief = load_result(std::filesystem::path(argv[1]) / "brief").trials;
  const double seconds = (argc > 2 ? std::stod(argv[2]) : 0.25) * seconds_of(full);
  const int first = argc > 3 ? std::stoi(argv[3]) : 0;
  std::vector<std::pair<Trials, Trials>> searches;
  for (int seed = first; seed < first + kSeeds; ++seed)
    searches.emplace_back(evolve(full, brief, seconds, seed), search_randomly(full, seconds, seed));

  fmt::print("{} candidates, {:.0f} of {:.0f} s, {} seeds\n", full.size(), seconds, seconds_of(full), kSeeds);
  for (const Scale& scale : kScales) {
    std::vector<double> ours;
    std::vector<double> random;
    int wins = 0;
    for (const auto& [evolved, drawn] : searches)
      wins += ours.emplace_back(share_of_hypervolume(evolved, full, scale)) >
                      random.emplace_back(share_of_hypervolume(drawn, full, scale))
                  ? 1
                  : 0;
    fmt::print("{}: evolve {:.2f}% (worst {:.2f}%), random {:.2f}% (worst {:.2f}%); evolve wins {}\n", scale.name,
               100 * Reading::of(ours).mean, 100 * std::ranges::min(ours), 100 * Reading::of(random).mean,
               100 * std::ranges::min(random), wins);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
