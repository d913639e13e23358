// Predicts what a branch gains without training it, and measures how well that goes on datasets that were left out.
//
// It learns the gain and not the goodness. So one table serves any weight on depth, and the scores are not flattered by
// a term that is known beforehand.
#pragma once

#include "shohin/nas/branches/trial.h"
#include "shohin/nas/regression.h"

namespace shohin {

/// Learns from the trials that were trained, but for those of `left_out`, in any letter case. Throws an InputError if
/// none remain.
Regressor fit_gain(RegressorKind, const std::vector<BranchTrial>&, const std::vector<std::string>& left_out);

/// A way to choose among rivals, judged on each dataset in turn after learning from the others.
struct PredictorScore {
  std::string name;
  std::optional<RegressionErrors> errors;  // Of the gain, over all trials.
  /// The goodness of the best rival less that of the chosen one: each dataset's mean, and the mean of those.
  std::map<std::string, double> regrets;
  double regret = 0;
};

/// Each kind of regressor, then always the rival that shares the most, then the expectation of a random one.
std::vector<PredictorScore> score_predictors(std::vector<BranchTrial>, double green);

}  // namespace shohin
