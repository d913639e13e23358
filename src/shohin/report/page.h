// The parts of a report: one HTML file that has no script and loads nothing.
#pragma once

#include <vector>

#include "shohin/model/image.h"
#include "shohin/report/html.h"

namespace shohin {

/// The whole file.
std::string page(std::string_view title, const Html& body);

/// `note` says how to read the content, and may be empty.
Html section(std::string_view heading, std::string_view note, const Html& content);
/// Lays out its parts side by side, on as many lines as they need.
Html side_by_side(const Html& parts);

using TableRows = std::vector<std::vector<Html>>;
TableRows cells_of(const std::vector<std::vector<std::string>>& text);
/// The first row is the header. The first `text_columns` columns are aligned left, the others right.
Html table(const TableRows&, std::size_t text_columns = 1);
/// Rows of a name and a value.
Html facts(const std::vector<std::pair<std::string, std::string>>&);
/// A percentage, with a bar.
Html share_bar(double share);
/// A square table of counts, in which each cell is shaded by its share of its row.
Html matrix(const std::vector<std::string>& names, const std::vector<std::vector<Index>>& counts);

/// Images in a row, stored in the page, over a caption. Small ones are enlarged.
Html figure(const std::vector<Image>&, const Html& caption);

}  // namespace shohin
