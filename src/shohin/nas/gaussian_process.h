// A regressor for a few dozen examples that also says how sure it is (Rasmussen and Williams, 2006, chapter 2).
#pragma once

#include "shohin/nas/regression.h"

namespace shohin {

/// Its kernel is a linear trend plus a smooth bump, for features that spread by about 1. It picks the bump's height
/// and the noise by their likelihood.
class GaussianProcess {
 public:
  struct Belief {
    double mean, deviation;  // Of the value without its noise.
  };

  /// Without examples it believes in 0.
  explicit GaussianProcess(Examples);

  Belief operator()(std::span<const double> features) const;

 private:
  double kernel(std::span<const double>, std::span<const double>) const;
  /// Returns the logarithm of the likelihood, up to a constant.
  double factorise(double bump, double noise);
  void solve(std::vector<double>&) const;

  Examples examples_;  // With centred targets.
  double centre_ = 0, scale_ = 0, bump_ = 0;
  std::vector<double> cholesky_, whitened_;
};

}  // namespace shohin
