// Trials as rows: a search's log, and what the predictors learn from.
#pragma once

#include <filesystem>

#include "shohin/nas/branches/trial.h"

namespace shohin {

std::string to_csv(const std::vector<BranchTrial>&, double green);
std::string to_json(const std::vector<BranchTrial>&, double green);

/// Finds its columns by name, and ignores others. Throws an InputError that names the file and the line.
std::vector<BranchTrial> read_trials(const std::filesystem::path&);

/// Those of trials.csv beside this file, which `bench/run branches table` makes.
std::vector<BranchTrial> shipped_trials();

}  // namespace shohin
