#include "shohin/nas/trial_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/datasets/tables/text.h"
#include "shohin/model/json.h"
#include "shohin/report/csv.h"

namespace shohin {
namespace {

using Cell = TrialRow::Cell;

struct TextOf {
  std::string operator()(std::monostate /*none*/) const { return ""; }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(Index number) const { return std::to_string(number); }
  std::string operator()(double number) const { return fmt::format("{:.6g}", number); }
  std::string operator()(bool yes) const { return yes ? "1" : "0"; }
};

struct NumberOf {
  std::optional<double> operator()(std::monostate /*none*/) const { return std::nullopt; }
  std::optional<double> operator()(std::string text) const {
    std::ranges::replace(text, ',', '.');  // No number here is written with its thousands apart.
    return to_number(text);
  }
  std::optional<double> operator()(auto number) const { return static_cast<double>(number); }
};

struct JsonOf {
  Json operator()(std::monostate /*none*/) const { return {}; }
  Json operator()(const auto& value) const { return value; }
};

Cell cell_of(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return json.get<std::string>();
  return json.is_boolean() ? Cell(json.get<bool>()) : Cell(json.get<double>());
}

}  // namespace

const Cell& TrialRow::at(std::string_view column) const {
  const auto found = std::ranges::find(cells_, column, [](const auto& cell) -> auto& { return cell.first; });
  if (found == cells_.end()) throw InputError("{}: it has no '{}'", place_, column);
  return found->second;
}

void TrialRow::take(std::string_view column, std::string& text) const { text = std::visit(TextOf(), at(column)); }

void TrialRow::take(std::string_view column, double& number) const {
  constexpr double kLargest = 1e18;  // It must fit an integer too.
  const std::optional<double> value = std::visit(NumberOf(), at(column));
  if (!value || std::abs(*value) > kLargest) {
    throw InputError("{}: '{}' in column '{}' is {}", place_, get<std::string>(column), column,
                     value ? "out of range" : "not a number");
  }
  number = *value;
}

std::string to_json(const TrialRows& rows) {
  Json list = Json::array();
  for (const TrialRow& row : rows) {
    Json& object = list.emplace_back();
    for (const auto& [column, cell] : row.cells()) object[column] = std::visit(JsonOf(), cell);
  }
  return to_text(list);
}

TrialRows rows_from_json(std::string_view text) {
  return read_json(text, [](const Json& list) {
    TrialRows rows;
    for (const Json& object : list) {
      TrialRow& row = rows.emplace_back(fmt::format("trial {}", rows.size() + 1));
      for (const auto& [column, value] : object.items()) row.put(column, cell_of(value));
    }
    return rows;
  });
}

std::string to_csv(const TrialRows& rows, const TrialRow& example) {
  std::vector<std::string> cells;
  for (const auto& [column, cell] : example.cells()) cells.push_back(column);
  std::string text = csv_row(cells);
  for (const TrialRow& row : rows) {
    cells.clear();
    for (const auto& [column, cell] : row.cells()) cells.push_back(std::visit(TextOf(), cell));
    text += csv_row(cells);
  }
  return text;
}

TrialRows rows_from_table(const Table& table, const std::string& file, const TrialRow& example) {
  std::map<std::string, Index> columns;
  Index line = 0;
  // A title may stand above the header.
  for (; line < table.rows() && !columns.contains(example.cells().back().first); ++line) {
    columns.clear();
    for (Index c = 0; c < table.width(line); ++c) columns.emplace(lower_case(table.cell(line, c)), c);
  }
  for (const auto& [column, cell] : example.cells()) {
    if (!columns.contains(column))
      throw InputError("{}: it has no column '{}'; give the trials.csv of a search", file, column);
  }
  TrialRows rows;
  for (; line < table.rows(); ++line) {
    TrialRow& row = rows.emplace_back(fmt::format("{}:{}", file, table.place(line).line));
    for (const auto& [column, cell] : example.cells()) {
      const std::string text(text_of_cell(table.cell(line, columns[column])));
      row.put(column, text.empty() ? Cell() : Cell(text));
    }
  }
  return rows;
}

}  // namespace shohin
