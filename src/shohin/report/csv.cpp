#include "shohin/report/csv.h"

#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace shohin {
namespace {

bool is_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::isfinite(value);
}

bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n'");
  return first != std::string_view::npos && text.find_first_of("=+-@") == first && !is_number(text);
}

}  // namespace

std::string csv_row(std::span<const std::string> cells) {
  std::ostringstream line;
  for (const char* separator = ""; const std::string& cell : cells) {
    const std::string text = is_formula(cell) ? "'" + cell : cell;
    line << separator;
    separator = ",";
    // In many countries a spreadsheet splits at semicolons.
    text.find_first_of(",;\"\t\r\n") == std::string::npos ? line << text : line << std::quoted(text, '"', '"');
  }
  return line.str() + '\n';
}

std::string_view text_of_cell(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace shohin
