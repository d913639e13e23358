#include "shohin/nas/cells/conclusion.h"

#include <algorithm>

#include "shohin/model/model_file.h"
#include "shohin/nas/cells/report.h"
#include "shohin/report/numbers.h"
#include "shohin/train/run_report.h"

namespace shohin {

namespace fs = std::filesystem;

std::vector<CellTrial> front_within(const CellResult& result, const Budget& budget, const fs::path& run) {
  std::vector<CellTrial> front = result.front(budget);
  if (!front.empty()) return front;
  const std::vector<CellTrial> all = result.front();
  if (all.empty()) throw InputError("{} has no model yet; go on with `shohin search cells --resume`", run.string());
  const CellTrial least = std::ranges::min(all, {}, [&](const CellTrial& t) { return budget.load(t.demands); });
  throw BudgetError(
      fmt::format("none of the models in {} meets the budget. The closest is {}, with {} parameters, {} MACs, {} KB "
                  "and {:.3g} ms {}",
                  run.string(), result.name_of(least), grouped(least.demands.params), grouped(least.demands.macs),
                  least.demands.bytes / 1024, 1e3 * least.demands.seconds, result.basis));
}

CellConclusion conclude(const CellResult& result, const Workshop& workshop, Budget budget,
                        const FootprintFactors& factors) {
  const Session& session = workshop.session();
  const RunFolder& folder = workshop.folder();
  // The margin was kept when the models were chosen. What counts now is the limit itself.
  if (budget.seconds) *budget.seconds *= 1 + budget.board.margin();
  const std::vector<CellTrial> front = front_within(result, budget, folder.path());
  const Model best = load_model(folder.path() / best_of(front).model_file());
  CellConclusion conclusion{
      front, session.evaluate(best),
      Footprint(folder.has(RunFolder::kModelFile) ? workshop.earlier_cost() : workshop.finish(), factors)};

  RunReport report{session.description(), &conclusion.evaluation, front_sections(result, front, "")};
  report.facts.emplace_back("best", best.architecture);
  std::ranges::copy(conclusion.footprint.description(), std::back_inserter(report.facts));
  write_report(folder.path(), report);
  write_file_atomically(folder / kFrontFile, to_csv(result, front, ""));
  save_model(best, folder / RunFolder::kModelFile);
  return conclusion;
}

void write_front(const CellResult& result, const std::vector<CellTrial>& front, const fs::path& run,
                 const fs::path& folder) {
  const fs::path back = fs::relative(run, folder);
  write_file_atomically(folder / kFrontFile, to_csv(result, front, back));
  write_report(folder, {.facts = {{"search", run}}, .sections = front_sections(result, front, back)});
}

}  // namespace shohin
