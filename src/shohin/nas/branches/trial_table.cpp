#include "shohin/nas/branches/trial_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/table.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/report/csv.h"

namespace shohin {

extern const std::span<const std::uint8_t> kShippedTrials;  // The build embeds it.

namespace {

/// Calls `visit(name, field)` for each column that is read as well as written.
template <class Trial, class Visit>
void for_each_column(Trial& trial, Visit visit) {
  visit("dataset", trial.dataset);
  visit("search", trial.search);
  visit("task", trial.task);
  visit("parent", trial.parent);
  visit("fork", trial.fork);
  visit("layers", trial.layers);
  for (std::size_t i = 0; i < trial.features.size(); ++i) visit(BranchTrial::kFeatureNames[i], trial.features[i]);
  visit("params", trial.cost.params);
  visit("macs", trial.cost.macs);
  visit("rounds", trial.rounds);
  visit("accuracy", trial.accuracy);
  visit("relief", trial.relief);
  visit("gain", trial.gain);
  visit("chosen", trial.chosen);
}

std::string cell_of(const std::string& text) { return text; }
std::string cell_of(Index number) { return std::to_string(number); }
std::string cell_of(bool yes) { return yes ? "1" : "0"; }
std::string cell_of(std::optional<double> number) { return number ? fmt::format("{:.5g}", *number) : ""; }
std::string cell_of(double number) { return cell_of(std::optional(number)); }

class TrialReader {
 public:
  explicit TrialReader(const Table& table) : table_(table) {
    // A title may stand above the header.
    for (; header_ < table.rows() && !columns_.contains("gain"); ++header_) {
      columns_.clear();
      for (Index c = 0; c < table.width(header_); ++c) columns_.emplace(lower_case(table.cell(header_, c)), c);
    }
  }

  std::vector<BranchTrial> read(const std::string& file) {
    const BranchTrial any;
    for_each_column(any, [&](const char* name, const auto& /*field*/) {
      if (!columns_.contains(name))
        throw InputError("{}: it has no column '{}'; give the trials.csv of a search", file, name);
    });
    std::vector<BranchTrial> trials;
    for (row_ = header_; row_ < table_.rows(); ++row_)
      for_each_column(trials.emplace_back(), [&](const char* name, auto& field) { take(name, field); });
    return trials;
  }

 private:
  std::string_view cell(const char* name) const { return table_.cell(row_, columns_.at(name)); }

  void take(const char* name, std::string& text) const { text = text_of_cell(cell(name)); }
  void take(const char* name, std::optional<double>& number) const {
    if (!cell(name).empty()) take(name, number.emplace());
  }
  template <class Number>
  void take(const char* name, Number& number) const {
    constexpr double kLargest = 1e18;
    std::string text(cell(name));
    std::ranges::replace(text, ',', '.');  // No number here is written with its thousands apart.
    const std::optional<double> value = to_number(text);
    if (!value || std::abs(*value) > kLargest) {
      const Place place = table_.place(row_);
      throw InputError("{}:{}: '{}' in column '{}' is not a number", place.file, place.line, cell(name), name);
    }
    number = static_cast<Number>(*value);
  }

  const Table& table_;
  std::map<std::string, Index> columns_;
  Index header_ = 0;  // The row after it, once it is found.
  Index row_ = 0;
};

}  // namespace

std::string to_csv(const std::vector<BranchTrial>& trials, double green) {
  std::vector<std::string> cells;
  const BranchTrial any;
  for_each_column(any, [&](const char* name, const auto& /*field*/) { cells.emplace_back(name); });
  cells.emplace_back("goodness");
  std::string text = csv_row(cells);
  for (const BranchTrial& trial : trials) {
    cells.clear();
    for_each_column(trial, [&](const char* /*name*/, const auto& field) { cells.push_back(cell_of(field)); });
    cells.push_back(cell_of(trial.measured_goodness(green)));
    text += csv_row(cells);
  }
  return text;
}

std::vector<BranchTrial> read_trials(const std::filesystem::path& path) {
  Problems notes;
  return TrialReader(Table::read_csv(path, notes)).read(path);
}

std::vector<BranchTrial> shipped_trials() {
  const std::string name = "the built-in trials";
  return TrialReader(Table::from_csv(as_text(kShippedTrials), name)).read(name);
}

}  // namespace shohin
