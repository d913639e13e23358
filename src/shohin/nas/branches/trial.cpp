#include "shohin/nas/branches/trial.h"

#include <fmt/core.h>

#include <algorithm>

namespace shohin {

static_assert(std::string_view(BranchTrial::kFeatureNames[BranchTrial::kDepth]) == "depth");

std::string BranchTrial::name() const {
  return layers == 0 ? task + " alone" : fmt::format("{} from {} after {} layers", task, parent, layers);
}

std::optional<double> BranchTrial::measured_goodness(double green) const {
  return accuracy ? std::optional(goodness(*accuracy + relief, depth(), green)) : std::nullopt;
}

BranchTrial describe_branch(const Tree& tree, const TaskPairs& agreements, const EvidenceOverlaps& overlaps) {
  const Backbone& backbone = tree.backbone();
  const std::vector<Task>& tasks = backbone.model().tasks;
  const std::size_t task = tree.next_task() - 1;
  const auto [parent, layers] = tree.branches()[task];

  // Against the tasks that it would leave: all that use the last layer that it shares, or else the first.
  const auto mean_of = [&, branch = tree.branches()[task]](const TaskPairs& pairs) {
    double mean = 0;
    double company = 0;
    for (std::size_t other = 0; other < task && !pairs.empty(); ++other) {
      if (tree.owner(other, backbone.layers(task)[std::max<Index>(0, branch.layers - 1)]) == branch.parent)
        mean += (pairs[task][other] - mean) / ++company;
    }
    return mean;
  };
  double macs = 0;
  for (const std::size_t layer : backbone.layers(task)) macs += static_cast<double>(backbone.steps()[layer].cost.macs);

  std::vector<double> features{tasks[task].is_dense() ? 1.0 : 0.0, tasks[task].has_classes() ? 1.0 : 0.0};
  for (Index layer = layers - 2; layer <= layers; ++layer)
    std::ranges::copy(backbone.code_of(task, layer), std::back_inserter(features));
  features.insert(features.end(),
                  {tree.depth_of(task), 1 - static_cast<double>(tree.cost_of(task).macs) / macs,
                   parent == 0 ? 1.0 : 0.0, mean_of(agreements), mean_of(overlaps.places), mean_of(overlaps.colours)});
  BranchTrial trial{.task = tasks[task].name,
                    .parent = tasks[parent].name,
                    .fork = tree.fork_of(task),
                    .layers = layers,
                    .cost = tree.cost()};
  std::ranges::copy(features, trial.features.begin());
  return trial;
}

}  // namespace shohin
