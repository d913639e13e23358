// Five ways to predict a number from a row of features, each with scikit-learn's default settings.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace shohin {

/// A row of features for each target.
struct Examples {
  std::vector<std::vector<double>> features;
  std::vector<double> targets;
};

enum class RegressorKind : std::uint8_t {
  tree,      // Split by squared error, until no leaf can be.
  forest,    // The mean of 100 such trees, each on a bootstrap sample.
  boosting,  // 100 trees of depth 3, each on the residuals of those before it, at a rate of 0.1.
  linear,    // Least squares with an intercept. Of equally good weights, those of least norm.
  svr,       // Support vectors: an RBF kernel, C = 1, epsilon = 0.1. Give it features of like scales.
};
inline constexpr std::array kRegressorNames{"tree", "forest", "boosting", "linear", "svr"};

/// It owns all that it needs, and threads may share it.
using Regressor = std::function<double(std::span<const double> features)>;

/// The seed draws the forest's samples, and decides between equally good splits.
/// Throws an InputError on no examples, rows of unequal length or a number that is not finite. So does the result.
Regressor fit(RegressorKind, const Examples&, std::uint64_t seed = 0);

struct RegressionErrors {
  double mae, mse, rmse, r2;
};

/// Where all targets are equal, `r2` is 1 for exact predictions and 0 for any others.
RegressionErrors errors_of(std::span<const double> targets, std::span<const double> predictions);

}  // namespace shohin
