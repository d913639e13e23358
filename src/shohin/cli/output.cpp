#include "shohin/cli/output.h"

#include <algorithm>

namespace shohin::cli {

void print_json(const Json& json) { fmt::print("{}\n", to_text(json)); }

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text)
    shown += c < 0x20 || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  return shown;
}

std::string grouped(Index number) {
  std::string digits = std::to_string(number);
  for (Index at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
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
                               : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_notes(const Dataset& dataset) {
  for (const Problem& problem : dataset.problems.abridged(1))
    fmt::print(stderr, "note: {}\n", printable(problem.to_string()));
}

void print_evaluation(const std::filesystem::path& model_path, const Model& model, const Evaluation& evaluation,
                      bool json) {
  const Task& task = model.tasks[0];
  const Scores& scores = evaluation.scores;
  const std::string& split = evaluation.split;
  Json recall = Json::object();
  std::vector<std::vector<std::string>> rows{{"class", "images", "recall"}};
  for (std::size_t i = 0; i < task.classes.size(); ++i) {
    const Scores::Tally& tally = scores.classes[i];
    if (tally.images == 0) continue;
    recall[task.classes[i]] = tally.share();
    rows.push_back({task.classes[i], grouped(tally.images), fmt::format("{:.1f}%", 100 * tally.share())});
  }
  if (json) {
    return print_json({{"model", model_path.string()},
                       {"split", split},
                       {"images", scores.all.images},
                       {"metrics", {{task.name, {{"accuracy", scores.all.share()}, {"recall", recall}}}}}});
  }
  print_table(rows, 1);
  fmt::print("\naccuracy  {:.2f}% of {} images ({})\nmodel     {}\n", 100 * scores.all.share(),
             grouped(scores.all.images), split, printable(model_path.string()));
}

}  // namespace shohin::cli
