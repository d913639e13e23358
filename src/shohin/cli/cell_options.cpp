#include "shohin/cli/cell_options.h"

#include <fmt/format.h>

#include "shohin/datasets/tables/text.h"
#include "shohin/model/json.h"
#include "shohin/train/model_source.h"
#include "shohin/train/presets.h"

namespace shohin::cli {
namespace {

using Method = CellOptions::Method;
using Space = CellOptions::Space;

Kind<std::vector<Index>> wholes(Index least, Index most) {
  return {"N[,N]", [read = whole(least, most).read](const std::string& list) {
            std::vector<Index> numbers;
            for (const std::string_view word : parts_of(list, ",")) numbers.push_back(read(std::string(word)));
            return numbers;
          }};
}

}  // namespace

CellArguments::CellArguments(Parser& p) : parser_(p) {
  GridRule& rule = options_.rule;
  EvolutionOptions& evolution = options_.evolution;
  p.option("--genotype", options_.genotype, text("NAME|FILE"),
           fmt::format("{}, or a file with a Genotype(...). Default: mild", kGenotypeNames));
  p.option("--method", method_, choice(CellOptions::kMethodNames),
           "Train many briefly and the best fully, or train all. Default: evolve");
  p.option("--space", space_, choice(CellOptions::kSpaceNames),
           "Any widths and depths, the rule's, or the paper's 54. Default: free to evolve, else grid");
  p.option("--channels", rule.channels, wholes(1, Composition::kMostChannels / 4),
           "The grid's values of C, or the most. Default: 12,24,36");
  p.option("--depths", rule.depths, wholes(0, Composition::kMostCells),
           "Its sums of K, L and M, or the most. Default: 18");
  p.option("--least-depth", rule.least_depth, whole(0, Composition::kMostCells),
           "The fewest cells in a block. Default: 2");
  p.option("--balance", rule.balance, whole(0), "The most by which two blocks differ. Default: 6");
  p.option("--distance", rule.distance, whole(0), "The fewest cells between two neighbours in the grid. Default: 4");
  p.option("--size-limit", rule.size_limit, large_count(),
           "Drops depths that have this many parameters at the most channels. Default: 3.3M");
  p.option("--briefs", evolution.briefs, whole(1, 500),
           "Brief trainings. Default: 24, or as many as fit if both --epochs and --time are given");
  p.option("--finalists", evolution.finalists, whole(1, 100), "Full trainings. Default: 10, or likewise");
  p.option("--brief-share", evolution.brief_share, real(0.001, 1),
           "A brief training's share of a full one. Default: a sixth");
  p.option("--preset", preset_, choice({"paper"}), "The published grid and recipe, where you give no others");
}

CellOptions CellArguments::options(TrainRequest& request) const {
  CellOptions o = options_;
  Wishes& wishes = request.wishes;
  o.method = method_.value_or(preset_ ? Method::grid : Method::evolve);
  o.space = space_.value_or(o.method == Method::evolve ? Space::free : preset_ ? Space::paper : Space::grid);
  const auto refuse = [&](bool idle, std::initializer_list<const char*> names, std::string_view with) {
    for (const char* name : names) {
      if (idle && parser_.word_of(name)) throw InputError("{} has no effect with {}", name, with);
    }
  };
  const std::string space = fmt::format("--space {}", CellOptions::kSpaceNames.at(static_cast<std::size_t>(o.space)));
  refuse(o.space != Space::grid, {"--least-depth", "--balance", "--distance", "--size-limit"}, space);
  refuse(o.space == Space::paper, {"--channels", "--depths"}, space);
  refuse(o.method == Method::grid, {"--briefs", "--finalists", "--brief-share"}, "--method grid");
  if (o.method == Method::grid && o.space == Space::free) throw InputError("--method grid needs --space grid or paper");
  if (o.method == Method::grid && wishes.epochs && wishes.seconds)
    throw InputError("a grid trains all of its networks; give a number of epochs or a time, not both");
  if (preset_) wish_as_the_cell_paper(wishes);

  EvolutionOptions& e = o.evolution;
  e.seed = wishes.seed;
  const std::size_t members =
      o.space == Space::paper ? paper_grid().size() : grid(o.rule, [](const Composition&) { return 0; }).size();
  wishes.trainings = o.method == Method::grid
                         ? static_cast<double>(std::max<std::size_t>(1, members))
                         : static_cast<double>(e.finalists) + e.brief_share * static_cast<double>(e.briefs);
  if (wishes.epochs && wishes.seconds) {
    e.seconds = std::exchange(wishes.seconds, std::nullopt);
    if (!parser_.word_of("--briefs")) e.briefs = 500;
    if (!parser_.word_of("--finalists")) e.finalists = 100;
  }
  o.budget = std::exchange(wishes.budget, Budget());
  wishes.model = o.family() + "12@1-1-1";
  return o;
}

std::string CellArguments::settings(const CellOptions& o) const {
  std::string text =
      fmt::format("genotype = {}\nmethod = \"{}\"\nspace = \"{}\"\n", to_text(absolute_genotype(o.genotype)),
                  CellOptions::kMethodNames.at(static_cast<std::size_t>(o.method)),
                  CellOptions::kSpaceNames.at(static_cast<std::size_t>(o.space)));
  if (o.evolution.seconds) text += parser_.settings_of({"time"});
  return text + parser_.settings_of({"channels", "depths", "least-depth", "balance", "distance", "size-limit", "briefs",
                                     "finalists", "brief-share"});
}

}  // namespace shohin::cli
