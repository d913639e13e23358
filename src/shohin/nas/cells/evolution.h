// Decides what a search trains next: many compositions briefly, and then a few to the end.
//
// The front so far breeds. Of its offspring, the one that is forecast to add the most hypervolume is trained, as in
// SMS-EGO (Ponweiser et al., 2008). A decision depends on nothing but the trials before it, so resuming needs no state.
#pragma once

#include "shohin/nas/cells/space.h"
#include "shohin/nas/cells/trial.h"

namespace shohin {

struct EvolutionOptions {
  Index briefs = 24, finalists = 10;  // The most trainings of each length.
  double brief_share = 1.0 / 6;       // Of a full training.
  /// For all trainings, where they differ in length. It then counts the gain of each for its time.
  std::optional<double> seconds;
  std::uint64_t seed = 0;
};

struct Proposal {
  Composition composition;
  CellTrial::Stage stage;
};

/// From the smallest on.
std::vector<Composition> first_generation(const CellSpace&, const EvolutionOptions&);

/// Nothing once the search is over. `overhead` is the time that went on other things than the trials.
std::optional<Proposal> next_trial(const CellSpace&, const Budget&, const EvolutionOptions&, std::span<const CellTrial>,
                                   double overhead = 0);

}  // namespace shohin
