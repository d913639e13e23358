// How searches keep, send and show their trials: as rows of named cells, in CSV or in JSON.
#pragma once

#include <concepts>
#include <optional>
#include <variant>

#include "shohin/datasets/tables/table.h"

namespace shohin {

class TrialRow {
 public:
  using Cell = std::variant<std::monostate, std::string, Index, double, bool>;

  /// Errors start with `place`.
  explicit TrialRow(std::string place = "") : place_(std::move(place)) {}

  const std::vector<std::pair<std::string, Cell>>& cells() const { return cells_; }

  void put(std::string column, Cell cell) { cells_.emplace_back(std::move(column), std::move(cell)); }
  template <class T>
  void put(std::string column, const std::optional<T>& value) {
    put(std::move(column), value ? Cell(*value) : Cell());
  }

  // These throw an InputError if the column is missing, or holds something else.

  void take(std::string_view column, std::string& text) const;
  void take(std::string_view column, double& number) const;
  template <std::integral Whole>
  void take(std::string_view column, Whole& number) const {
    number = static_cast<Whole>(get<double>(column));
  }
  template <class T>
  void take(std::string_view column, std::optional<T>& value) const {
    if (at(column) != Cell()) take(column, value.emplace());
  }
  template <class T>
  T get(std::string_view column) const {
    T value{};
    take(column, value);
    return value;
  }

 private:
  const Cell& at(std::string_view column) const;

  std::string place_;
  std::vector<std::pair<std::string, Cell>> cells_;
};

using TrialRows = std::vector<TrialRow>;

/// A list of objects, with every digit.
std::string to_json(const TrialRows&);
TrialRows rows_from_json(std::string_view);

/// The header is the columns of `example`.
std::string to_csv(const TrialRows&, const TrialRow& example);
/// Finds the columns of `example` by name, and ignores others. A spreadsheet may have saved the table.
TrialRows rows_from_table(const Table&, const std::string& file, const TrialRow& example);

}  // namespace shohin
