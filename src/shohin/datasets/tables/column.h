// One column of labels, and what its cells turn out to be: numbers, classes, files or something else.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "shohin/datasets/problems.h"
#include "shohin/model/task.h"

namespace shohin {

/// A task, with a label for each row.
struct LabelledRows {
  Task task;
  std::vector<float> labels;
};

class Column {
 public:
  std::string name;
  std::optional<Task::Kind> kind;   // If the format says.
  std::string why_ignored;          // If not empty, it is a task only when it is chosen.
  bool has_decimal_commas = false;  // Whether "1,234" is less than 2: so it is in a file with semicolons.

  explicit Column(std::string title, std::optional<Task::Kind> given = {}) : name(std::move(title)), kind(given) {}

  /// Rows that are passed over are blank.
  void set(Index row, std::string_view cell);
  std::string_view cell(Index row) const;
  /// Whether the cell is blank, or says "NA" or the like.
  bool is_unknown(Index row) const;

  /// How many rows have the cell that the fewest have. Of a column with many classes, which no cut can keep in
  /// proportion, all rows.
  Index rarest_count() const;

  /// Sets `kind` or `why_ignored`, or both, from the name and the cells.
  void infer();

  /// `rows` has each row's place.
  LabelledRows as_classes(std::span<const Place> rows, Problems&) const;
  LabelledRows as_numbers(std::span<const Place> rows, Problems&) const;

 private:
  struct Value {
    std::string text;
    Index count = 0, first_row = 0;
  };
  struct Numbers {
    std::vector<std::optional<double>> of_value;
    std::optional<Index> ambiguous;  // A value whose mark may set off decimals or thousands, if none other tells.
  };

  Numbers numbers() const;
  bool names_images() const;
  std::vector<float> spread(const std::vector<float>& of_value, std::size_t rows) const;

  std::vector<Value> values_{Value{}};  // Each different cell once. The first is the blank one.
  std::unordered_map<std::string, std::int32_t> positions_{{"", 0}};
  std::vector<std::int32_t> cells_;
};

}  // namespace shohin
