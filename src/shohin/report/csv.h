// Writes CSV that a spreadsheet opens without running any of it.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shohin {

/// One line, with its end. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_row(std::span<const std::string> cells);
/// Takes that apostrophe off again.
std::string_view text_of_cell(std::string_view);

}  // namespace shohin
