#include "shohin/nas/prune/report.h"

#include <fmt/format.h>

#include "shohin/report/chart.h"
#include "shohin/report/numbers.h"
#include "shohin/report/page.h"

namespace shohin {

Html pruning_sections(const std::vector<PrunableLayer>& layers, const PruningPlan& plan) {
  double weights = 0;
  double macs = 0;
  for (std::size_t i = 0; const PrunableLayer& layer : layers) {
    const auto kept = static_cast<double>(layer.kept_at(plan.keep[i++]));
    weights += kept;
    macs += kept * static_cast<double>(layer.uses());
  }
  TableRows rows{
      {"layer", "weights", "sparsity", "share of weights left", "share of MACs left", "operations for each weight"}};
  for (std::size_t i = 0; const PrunableLayer& layer : layers) {
    const auto kept = static_cast<double>(layer.kept_at(plan.keep[i++]));
    rows.push_back({layer.weight().name(), grouped(layer.size()),
                    share_bar(1 - kept / static_cast<double>(layer.size())), share_bar(kept / weights),
                    share_bar(kept * static_cast<double>(layer.uses()) / macs), grouped(2 * layer.uses())});
  }
  Html html = section("Layers", "A weight that takes part in many operations costs time, and any other only memory.",
                      table(rows));
  if (plan.progress.empty()) return html;
  Series best;
  for (auto i = plan.seeds; i <= std::ssize(plan.progress); ++i)
    best.points.push_back({static_cast<double>(i), plan.progress[i - 1]});
  return html += section(
             "The search",
             "It starts from the rules. The score is the loss before fine-tuning, and more where layers are starved.",
             draw({"Least score", "candidates", {best}}));
}

}  // namespace shohin
