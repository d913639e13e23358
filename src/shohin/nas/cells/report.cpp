#include "shohin/nas/cells/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "shohin/report/chart.h"
#include "shohin/report/numbers.h"
#include "shohin/report/page.h"

namespace shohin {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string with_spread(double mean, double deviation) {
  return mean == 0        ? ""
         : deviation == 0 ? fmt::format("{:.3g}", mean)
                          : fmt::format("{:.3g} +- {:.1g}", mean, deviation);
}

/// A relative link, in which no character of a folder's name means anything to a browser.
std::string link_to(const CellTrial& trial, const std::filesystem::path& run) {
  std::string link;
  for (const unsigned char c : (run / trial.model_file()).lexically_normal().string()) {
    const bool is_plain =
        std::isalnum(c) != 0 || std::string_view("/.-_@").find(static_cast<char>(c)) != std::string_view::npos;
    link += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return link;
}

Html linked_table(const CellResult& result, const std::vector<CellTrial>& trials, const std::filesystem::path& run) {
  TableRows rows = cells_of(trial_rows(result, trials));
  for (std::size_t i = 1; const CellTrial& trial : trials) {
    if (trial.has_model()) rows[i][0] = Html::format(R"(<a href="{}">{}</a>)", link_to(trial, run), rows[i][0]);
    ++i;
  }
  return table(rows);
}

}  // namespace

Rows trial_rows(const CellResult& result, const std::vector<CellTrial>& trials) {
  const bool all_full =
      std::ranges::all_of(trials, [](const CellTrial& t) { return t.stage == CellTrial::Stage::full; });
  Rows rows{{"network", "stage", "val " + result.metric, "parameters", "MACs", "memory KB", "ms, " + result.basis,
             "watts", "failure"}};
  const auto if_known = [](auto number) { return number == 0 ? "" : grouped(number); };
  for (const CellTrial& t : trials) {
    rows.push_back({result.name_of(t), all_full ? "" : CellTrial::kStageNames.at(static_cast<std::size_t>(t.stage)),
                    t.merit ? fmt::format("{:.2f}%", 100 * *t.merit) : "", if_known(t.demands.params),
                    if_known(t.demands.macs), if_known(t.demands.bytes / 1024),
                    with_spread(1e3 * t.demands.seconds, 1e3 * t.latency_deviation),
                    t.watts ? with_spread(t.watts->mean, t.watts->deviation) : "", t.failure});
  }
  for (Index column = std::ssize(rows[0]) - 1; column > 0; --column) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); })) continue;
    for (std::vector<std::string>& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

Html front_sections(const CellResult& result, const std::vector<CellTrial>& front, const std::filesystem::path& run) {
  const auto plot = [&](const std::string& axis, double (*place)(const CellTrial&)) {
    Chart chart{result.metric + " on val, %", axis, {{"front", {}, false}, {"beaten, or over the budget", {}, false}}};
    for (const CellTrial& t : result.trials) {
      if (!t.has_model()) continue;
      const bool is_on_front = std::ranges::count(front, t.composition, &CellTrial::composition) > 0;
      chart.series[is_on_front ? 0 : 1].points.push_back(
          {place(t), 100 * t.merit.value_or(0), result.name_of(t), link_to(t, run)});
    }
    return draw(chart);
  };
  Html plots = plot("ms, " + result.basis, [](const CellTrial& t) { return 1e3 * t.demands.seconds; });
  plots +=
      plot("thousands of parameters", [](const CellTrial& t) { return static_cast<double>(t.demands.params) / 1e3; });
  if (std::ranges::all_of(front, [](const CellTrial& t) { return t.watts.has_value(); }))
    plots += plot("watts", [](const CellTrial& t) { return t.watts ? t.watts->mean : NAN; });
  Html html = section(
      "The front",
      fmt::format("Latency is {} for one image on {}. Each point leads to its model.", result.basis, result.board),
      side_by_side(plots) += linked_table(result, front, run));
  return html += section("All trials", "In the order of the search.", linked_table(result, result.trials, run));
}

}  // namespace shohin
