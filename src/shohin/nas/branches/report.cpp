#include "shohin/nas/branches/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/report/chart.h"
#include "shohin/report/numbers.h"
#include "shohin/report/page.h"

namespace shohin {
namespace {

/// A line for each task, with a dot for each of its own layers.
Html draw_tree(const Tree& tree) {
  constexpr double kLeft = 16;
  constexpr double kLength = 720;
  constexpr double kRoomForNames = 240;
  constexpr double kLine = 30;
  const Backbone& backbone = tree.backbone();
  std::size_t longest = 0;
  for (std::size_t task = 0; task < tree.next_task(); ++task) longest = std::max(longest, backbone.layers(task).size());
  const auto x = [&](Index layers) {
    return kLeft + kLength * static_cast<double>(layers) / static_cast<double>(longest);
  };
  const auto y = [](std::size_t task) { return kLine * (static_cast<double>(task) + 0.5); };

  Html lines;
  Html dots;
  for (std::size_t task = 0; const auto& [parent, shared] : tree.branches()) {
    const std::vector<std::size_t>& layers = backbone.layers(task);
    lines += Html::format(R"(<path d="M{:.1f} {}V{}H{:.1f}" fill="none" stroke="#9db7d1" stroke-width="2"/>)",
                          (x(shared) + x(shared + 1)) / 2, y(parent), y(task), x(std::ssize(layers)));
    for (Index i = shared; i < std::ssize(layers); ++i) {
      dots += Html::format(R"(<circle cx="{:.1f}" cy="{}" r="4" fill="{}"><title>{}: {}</title></circle>)", x(i + 1),
                           y(task), i + 1 < std::ssize(layers) ? "#0072b2" : "#d55e00", i + 1,
                           backbone.steps()[layers[i]].tensor.node().name);
    }
    dots += Html::format(R"(<text x="{:.1f}" y="{}" dx="10" dy="4" style="font-size: 13px">{}</text>)",
                         x(std::ssize(layers)), y(task), backbone.model().tasks[task].name);
    ++task;
  }
  return Html::format("<svg width=\"{}\" height=\"{}\" role=\"img\">{}{}</svg>\n", kLength + kRoomForNames,
                      kLine * static_cast<double>(tree.next_task()), lines, dots);
}

Html goodness_chart(const std::vector<BranchTrial>& trials, const std::string& task, double green) {
  Chart chart{task, "shared layers"};
  Series chosen{"chosen", {}, false};
  const double deepest =
      std::find_if(trials.rbegin(), trials.rend(), [&](const BranchTrial& t) { return t.task == task; })->depth();
  for (const BranchTrial& trial : trials) {
    if (trial.task != task) continue;
    const std::string name = "from " + trial.parent;
    auto series = std::ranges::find(chart.series, name, &Series::name);
    if (series == chart.series.end()) series = chart.series.insert(series, {name});
    series->points.push_back({static_cast<double>(trial.layers), goodness(trial.gain, trial.depth() - deepest, green)});
    if (trial.chosen) chosen.points.push_back(series->points.back());
  }
  chart.series.push_back(chosen);
  return draw(chart);
}

}  // namespace

std::vector<std::vector<std::string>> tree_rows(const Tree& tree) {
  const std::vector<Task>& tasks = tree.backbone().model().tasks;
  std::vector<std::vector<std::string>> rows{{"task", "leaves", "after", "shared layers", "own params", "own MACs"}};
  for (std::size_t task = 0; const auto& [parent, layers] : tree.branches()) {
    rows.push_back({tasks[task].name, layers > 0 ? tasks[parent].name : "", tree.fork_of(task),
                    fmt::format("{} of {}", layers, tree.backbone().layers(task).size() - 1),
                    grouped(tree.cost_of(task).params), grouped(tree.cost_of(task).macs)});
    ++task;
  }
  rows.push_back({"all", "", "", "", grouped(tree.cost().params), grouped(tree.cost().macs)});
  return rows;
}

Html branch_sections(const BranchResult& result, double green, const Footprint& footprint) {
  const TableRows rows = cells_of(tree_rows(result.tree));
  Html tree = draw_tree(result.tree);
  tree += table(rows, 3);
  Html html = section("The tree", "Each dot is a layer, and each orange one a head.", tree);

  const std::vector<Task>& tasks = result.tree.backbone().model().tasks;
  if (result.trials.size() >= tasks.size()) {
    Html charts;
    for (const Task& task : std::span(tasks).subspan(1)) charts += goodness_chart(result.trials, task.name, green);
    const bool measured = std::ranges::any_of(result.trials, &BranchTrial::rounds);
    html += section("Goodness by branch point",
                    fmt::format("{}, with a weight of {:g} on depth. It is 0 at the place that shares the most.{}",
                                measured ? "Measured on val" : "Predicted", green,
                                measured ? " Only the best places were trained to the end." : ""),
                    side_by_side(charts));
  }
  return html += section("What the search cost", "", facts(footprint.description()));
}

}  // namespace shohin
