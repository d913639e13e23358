// A text file as rows of cells.
#pragma once

#include <filesystem>

#include "shohin/datasets/problems.h"

namespace shohin {

/// Cells are trimmed, and rows with nothing in them are left out.
class Table {
 public:
  /// With commas, semicolons, tabs or bars, whichever the most rows have. Throws an InputError on a stray quote.
  static Table read_csv(const std::filesystem::path&, Problems&);
  /// The same from the text of a file.
  static Table from_csv(std::string_view text, const std::filesystem::path&);
  /// With any run of spaces and tabs between cells.
  static Table read_words(const std::filesystem::path&, Problems&);

  Index rows() const { return std::ssize(rows_); }
  Index width(Index row) const { return rows_[row].width; }
  /// Empty past the end of the row.
  std::string_view cell(Index row, Index column) const;
  Place place(Index row) const { return {file_, rows_[row].line}; }
  char separator() const { return separator_; }

 private:
  struct Row {
    Index first_cell = 0, width = 0, line = 0;
  };

  Table(std::string file, char separator) : file_(std::move(file)), separator_(separator) {}

  /// Returns the line of the row that could not be parsed, or 0.
  Index parse_csv(std::string_view text);
  void add_cell(std::string_view);
  void end_row();

  std::string file_;
  char separator_;
  std::string text_;                      // All cells, end to end.
  std::vector<std::uint32_t> starts_{0};  // Of each cell in it, and of the next.
  std::vector<Row> rows_;
  Row open_row_;
};

}  // namespace shohin
