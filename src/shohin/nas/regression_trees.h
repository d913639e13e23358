// The regressors that are made of trees. `fit` describes them, and checks the examples first.
#pragma once

#include "shohin/nas/regression.h"

namespace shohin {

Regressor fit_tree(const Examples&, std::uint64_t seed);
Regressor fit_forest(const Examples&, std::uint64_t seed);
Regressor fit_boosting(const Examples&, std::uint64_t seed);

}  // namespace shohin
