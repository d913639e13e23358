// A search's front, for people.
#pragma once

#include "shohin/nas/cells/trial.h"
#include "shohin/report/html.h"

namespace shohin {

inline constexpr std::string_view kFrontFile = "front.csv";

/// A header, and a row for each trial, with only the columns that any of them has.
std::vector<std::vector<std::string>> trial_rows(const CellResult&, const std::vector<CellTrial>&);

/// The front as plots and as a table, and all trials. Links to models start with `run`.
Html front_sections(const CellResult&, const std::vector<CellTrial>& front, const std::filesystem::path& run);

}  // namespace shohin
