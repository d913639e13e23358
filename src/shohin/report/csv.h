// Writes CSV that a spreadsheet opens without running any of it.
#pragma once

#include <span>
#include <string>

namespace shohin {

/// One line, with its end. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_row(std::span<const std::string> cells);

}  // namespace shohin
