#include "shohin/cli/output.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/train/run_folder.h"

namespace shohin::cli {
namespace {

void print_classes(const TaskScore& score) {
  const Task& task = score.task();
  const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
  std::vector<std::vector<std::string>> rows{{task.name,
                                              task.has_boxes()  ? "objects"
                                              : task.is_dense() ? "pixels"
                                                                : "images",
                                              "recall"}};
  if (task.is_dense()) rows[0].emplace_back("IoU");
  if (task.has_boxes()) rows[0].emplace_back("AP50");
  for (Index i = 0; const ClassTally& tally : score.classes()) {
    const std::string& name = task.classes[i++];
    if (tally.labelled == 0) continue;
    rows.push_back({name, grouped(tally.labelled), percent(tally.recall())});
    if (task.is_dense()) rows.back().push_back(percent(tally.iou()));
    if (task.has_boxes()) rows.back().push_back(percent(score.boxes().average_precision(i - 1)));
  }
  print_table(rows, 1);
  fmt::print("\n");
}

}  // namespace

void print_json(const Json& json) { fmt::print("{}\n", to_text(json)); }

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text)
    shown += c < 0x20 || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  return shown;
}

void print_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += i < text_columns ? fmt::format("{:<{}}  ", printable(row[i]), widths[i])
                               : fmt::format("{:>{}}  ", printable(row[i]), widths[i]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_notes(const Dataset& dataset) {
  for (const Problem& problem : dataset.problems.abridged(1))
    fmt::print(stderr, "note: {}\n", printable(problem.to_string()));
}

Json json_of_evaluation(const std::filesystem::path& model_path, const Evaluation& evaluation) {
  Json result = Json::parse(to_json(evaluation));
  result["model"] = model_path.string();
  return result;
}

void print_evaluation(const std::filesystem::path& model_path, const Evaluation& evaluation, bool json) {
  if (json) return print_json(json_of_evaluation(model_path, evaluation));
  for (const TaskScore& score : evaluation.scores.tasks) {
    if (score.task().has_classes() && !score.verdicts().empty()) print_classes(score);
  }
  print_table(summary_rows(evaluation.scores), 2);
  fmt::print("\nsplit   {}\nmodel   {}\n", evaluation.split, printable(model_path.string()));
}

Json json_of(const BeforeAndAfter& c) {
  return {{"model", c.file},
          {"split", c.scores[1].split},
          {"before", Json::parse(to_json(c.scores[0]))["metrics"]},
          {"after", Json::parse(to_json(c.scores[1]))["metrics"]},
          {"costs", {{"before", Json::parse(to_json(c.costs[0]))}, {"after", Json::parse(to_json(c.costs[1]))}}}};
}

void print_comparison(const BeforeAndAfter& c) {
  print_table(c.rows(), 1);
  fmt::print("\nsplit   {}\nmodel   {}\nreport  {}\n", c.scores[1].split, printable(c.file.string()),
             printable((c.file.parent_path() / RunFolder::kReportFile).string()));
}

}  // namespace shohin::cli
