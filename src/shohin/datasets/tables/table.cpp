#include "shohin/datasets/tables/table.h"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {

Table Table::read_csv(const std::filesystem::path& path, Problems& problems) {
  return from_csv(read_text(path, problems), path);
}

Table Table::from_csv(std::string_view text, const std::filesystem::path& path) {
  constexpr std::size_t kProbedBytes = 1 << 16;
  // Commas come last, because the other separators are used where cells have commas in them.
  const std::string_view separators = "\t;|,";
  std::vector<Index> divided_rows;
  for (const char separator : separators) {
    Table probe(path, separator);
    probe.parse_csv(text.substr(0, text.find('\n', kProbedBytes)));
    divided_rows.push_back(std::ranges::count_if(probe.rows_, [](const Row& row) { return row.width > 1; }));
  }
  Table table(path, separators[std::ranges::max_element(divided_rows) - divided_rows.begin()]);
  if (const Index line = table.parse_csv(text)) {
    throw InputError("{}:{}: a quote is out of place or never closed; put such a cell in quotes, and double its own",
                     path.string(), line);
  }
  return table;
}

Table Table::read_words(const std::filesystem::path& path, Problems& problems) {
  const std::string text = read_text(path, problems);
  Table table(path, ' ');
  for (Index number = 0; const std::string_view line : parts_of(text, "\n")) {
    table.open_row_.line = ++number;
    for (const std::string_view word : parts_of(line, " \t")) {
      if (!word.empty()) table.add_cell(word);
    }
    table.end_row();
  }
  return table;
}

std::string_view Table::cell(Index row, Index column) const {
  if (column >= width(row)) return {};
  const Index at = rows_[row].first_cell + column;
  return std::string_view(text_).substr(starts_[at], starts_[at + 1] - starts_[at]);
}

Index Table::parse_csv(std::string_view text) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> release(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  csv_set_blk_size(&parser, text.size() + 1);  // Or a long cell would grow by small steps.
  const auto on_cell = [](void* cell, std::size_t size, void* table) {
    static_cast<Table*>(table)->add_cell({static_cast<const char*>(cell), size});
  };
  const auto on_row = [](int, void* table) { static_cast<Table*>(table)->end_row(); };
  for (Index number = 1; !text.empty(); ++number) {
    if (open_row_.line == 0) open_row_.line = number;
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    if (csv_parse(&parser, text.data(), size, on_cell, on_row, this) != size) return open_row_.line;
    text.remove_prefix(size);
  }
  return csv_fini(&parser, on_cell, on_row, this) == 0 ? 0 : open_row_.line;
}

void Table::add_cell(std::string_view cell) {
  text_ += trimmed(cell);
  starts_.push_back(text_.size());
  ++open_row_.width;
}

void Table::end_row() {
  if (starts_[open_row_.first_cell] < text_.size()) rows_.push_back(open_row_);
  open_row_ = {.first_cell = std::ssize(starts_) - 1};
}

}  // namespace shohin
