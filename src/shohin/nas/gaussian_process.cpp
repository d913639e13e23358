#include "shohin/nas/gaussian_process.h"

#include <cblas.h>

#include <cmath>
#include <limits>
#include <numeric>

// LAPACK's Cholesky factorisation, without blocks or threads. OpenBLAS has it, but no header for it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dpotf2_(const char* triangle, const int* size, double* a, const int* pitch, int* status);

namespace shohin {
namespace {

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

GaussianProcess::GaussianProcess(Examples examples) : examples_(std::move(examples)) {
  std::vector<double>& targets = examples_.targets;
  if (targets.empty()) return;
  centre_ = std::accumulate(targets.begin(), targets.end(), 0.0) / static_cast<double>(targets.size());
  for (double& target : targets) target -= centre_;
  std::array<double, 3> best{std::numeric_limits<double>::lowest(), 1, 1};
  for (const double bump : {0.03, 0.3, 3.0}) {
    for (const double noise : {0.001, 0.01, 0.05, 0.25}) best = std::max(best, {factorise(bump, noise), bump, noise});
  }
  factorise(best[1], best[2]);
}

double GaussianProcess::kernel(std::span<const double> a, std::span<const double> b) const {
  const auto count = static_cast<double>(a.size());
  const double squared_distance = dot(a, a) + dot(b, b) - 2 * dot(a, b);
  return 1 + dot(a, b) / count + bump_ * std::exp(-squared_distance / (4 * count));
}

double GaussianProcess::factorise(double bump, double noise) {
  bump_ = bump;
  const auto& rows = examples_.features;
  const int n = static_cast<int>(rows.size());
  cholesky_.clear();
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) cholesky_.push_back(kernel(rows[i], rows[j]) + (i == j ? noise : 0));
  }
  int status = 0;
  dpotf2_("L", &n, cholesky_.data(), &n, &status);
  whitened_ = examples_.targets;
  solve(whitened_);
  scale_ = std::sqrt(dot(whitened_, whitened_) / n);  // The likeliest size of the whole kernel.
  double likelihood = -n * std::log(scale_ + 1e-12);
  for (std::size_t i = 0; i < rows.size(); ++i) likelihood -= std::log(cholesky_[i * (rows.size() + 1)]);
  return likelihood;
}

void GaussianProcess::solve(std::vector<double>& x) const {
  const auto n = static_cast<blasint>(x.size());
  if (n > 0) cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, cholesky_.data(), n, x.data(), 1);
}

GaussianProcess::Belief GaussianProcess::operator()(std::span<const double> features) const {
  std::vector<double> likeness;
  for (const std::vector<double>& row : examples_.features) likeness.push_back(kernel(row, features));
  solve(likeness);
  return {centre_ + dot(likeness, whitened_),
          scale_ * std::sqrt(std::max(0.0, kernel(features, features) - dot(likeness, likeness)))};
}

}  // namespace shohin
