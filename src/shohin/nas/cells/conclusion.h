// The end of a search for cells: the front that meets the budget, its best model, and their files.
#pragma once

#include "shohin/nas/cells/trial.h"
#include "shohin/nas/footprint.h"

namespace shohin {

/// Throws a BudgetError that names the closest model, if none in `run` meets the budget.
std::vector<CellTrial> front_within(const CellResult&, const Budget&, const std::filesystem::path& run);

struct CellConclusion {
  std::vector<CellTrial> front;
  Evaluation evaluation;  // Of the best on it, which becomes the run's model.
  Footprint footprint;
};

/// For the first rank. `budget` is the one that the search had.
CellConclusion conclude(const CellResult&, const Workshop&, Budget budget, const FootprintFactors&);

/// Writes a front that was measured anew into `folder`, with links to the models in `run`.
void write_front(const CellResult&, const std::vector<CellTrial>& front, const std::filesystem::path& run,
                 const std::filesystem::path& folder);

}  // namespace shohin
