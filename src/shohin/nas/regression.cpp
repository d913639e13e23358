#include "shohin/nas/regression.h"

#include <libsvm/svm.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>

#include "shohin/core/error.h"
#include "shohin/nas/regression_trees.h"

// LAPACK's least squares by singular values. OpenBLAS has it, but no header for it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dgelss_(const int* rows, const int* columns, const int* right_sides, double* a, const int* a_pitch,
                        double* b, const int* b_pitch, double* singular_values, const double* cutoff, int* rank,
                        double* work, const int* work_size, int* status);

namespace shohin {
namespace {

/// Exact for equal values, so that they centre to zeros, not to noise that could be fitted.
double mean_of(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value - values[0];
  return values[0] + sum / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / static_cast<double>(values.size());
}

/// Subtracts the mean, and returns it.
double centre(std::span<double> values) {
  const double mean = mean_of(values);
  for (double& value : values) value -= mean;
  return mean;
}

std::vector<double> column_major(const Examples& examples) {
  std::vector<double> matrix;
  for (std::size_t column = 0; column < examples.features[0].size(); ++column) {
    for (const auto& row : examples.features) matrix.push_back(row[column]);
  }
  return matrix;
}

/// The x of least norm that minimises |ax - b|, for a column-major `a`.
std::vector<double> least_squares(std::vector<double> a, std::vector<double> b) {
  const int rows = static_cast<int>(b.size());
  const int columns = static_cast<int>(a.size() / b.size());
  const int longer = std::max(rows, columns);
  const int one = 1;
  const int work_size = 5 * longer;
  const double cutoff = longer * std::numeric_limits<double>::epsilon();
  std::vector<double> singular_values(columns);
  std::vector<double> work(work_size);
  b.resize(longer);
  int rank = 0;
  int status = 0;
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);  // Or the result's last bits would depend on the number of cores.
  dgelss_(&rows, &columns, &one, a.data(), &rows, b.data(), &longer, singular_values.data(), &cutoff, &rank,
          work.data(), &work_size, &status);
  omp_set_num_threads(threads);
  if (status != 0) throw std::runtime_error(fmt::format("least squares failed with LAPACK's status {}", status));
  b.resize(columns);
  return b;
}

Regressor fit_linear(const Examples& examples) {
  std::vector<double> matrix = column_major(examples);
  std::vector<double> targets = examples.targets;
  std::vector<double> means;
  for (std::size_t at = 0; at < matrix.size(); at += targets.size())
    means.push_back(centre({&matrix[at], targets.size()}));
  const double mean = centre(targets);
  std::vector<double> weights = least_squares(std::move(matrix), std::move(targets));
  const double intercept = mean - std::inner_product(means.begin(), means.end(), weights.begin(), 0.0);
  return [weights = std::move(weights), intercept](std::span<const double> features) {
    return std::inner_product(features.begin(), features.end(), weights.begin(), intercept);
  };
}

class SupportVectors {
 public:
  explicit SupportVectors(const Examples& examples) {
    std::vector<svm_node*> rows;
    for (const auto& features : examples.features) rows.push_back(rows_.emplace_back(nodes_of(features)).data());
    std::vector<double> targets = examples.targets;
    const svm_problem problem{static_cast<int>(targets.size()), targets.data(), rows.data()};
    const double spread = static_cast<double>(examples.features[0].size()) * variance_of(column_major(examples));
    const svm_parameter settings{.svm_type = EPSILON_SVR,
                                 .kernel_type = RBF,
                                 .gamma = spread > 0 ? 1 / spread : 1,
                                 .cache_size = 200,
                                 .eps = 1e-3,
                                 .C = 1,
                                 .p = 0.1,
                                 .shrinking = 1};
    svm_set_print_string_function([](const char*) {});
    model_ = svm_train(&problem, &settings);
  }
  SupportVectors(const SupportVectors&) = delete;
  SupportVectors& operator=(const SupportVectors&) = delete;
  ~SupportVectors() { svm_free_and_destroy_model(&model_); }

  double predict(std::span<const double> features) const { return svm_predict(model_, nodes_of(features).data()); }

 private:
  static std::vector<svm_node> nodes_of(std::span<const double> features) {
    std::vector<svm_node> nodes;
    for (int index = 1; const double value : features) nodes.push_back({index++, value});
    nodes.push_back({.index = -1});
    return nodes;
  }

  std::vector<std::vector<svm_node>> rows_;  // The model points into these.
  svm_model* model_ = nullptr;
};

Regressor fit_checked(RegressorKind kind, const Examples& examples, std::uint64_t seed) {
  switch (kind) {
    case RegressorKind::tree: return fit_tree(examples, seed);
    case RegressorKind::forest: return fit_forest(examples, seed);
    case RegressorKind::boosting: return fit_boosting(examples, seed);
    case RegressorKind::linear: return fit_linear(examples);
    case RegressorKind::svr:
      return std::bind_front(&SupportVectors::predict, std::make_shared<const SupportVectors>(examples));
  }
  throw InputError("regression: there is no kind {}", static_cast<int>(kind));
}

void check_row(std::span<const double> row, std::size_t length, const char* noun) {
  if (row.size() != length) throw InputError("regression: expected {} {}s, and got {}", length, noun, row.size());
  for (std::size_t i = 0; i < length; ++i) {
    if (!std::isfinite(row[i])) throw InputError("regression: {} {} is {}", noun, i, row[i]);
  }
}

}  // namespace

Regressor fit(RegressorKind kind, const Examples& examples, std::uint64_t seed) {
  if (examples.features.empty() || examples.features[0].empty())
    throw InputError("regression: it needs at least one example, with at least one feature");
  const std::size_t width = examples.features[0].size();
  for (const auto& row : examples.features) check_row(row, width, "feature");
  check_row(examples.targets, examples.features.size(), "target");
  return [width, predict = fit_checked(kind, examples, seed)](std::span<const double> features) {
    check_row(features, width, "feature");
    return predict(features);
  };
}

RegressionErrors errors_of(std::span<const double> targets, std::span<const double> predictions) {
  if (targets.empty() || targets.size() != predictions.size())
    throw InputError("regression: cannot score {} predictions of {} targets", predictions.size(), targets.size());
  double absolute = 0;
  double squared = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const double error = predictions[i] - targets[i];
    absolute += std::abs(error);
    squared += error * error;
  }
  const auto count = static_cast<double>(targets.size());
  const double mse = squared / count;
  const double variance = variance_of(targets);
  return {absolute / count, mse, std::sqrt(mse), variance > 0 ? 1 - mse / variance : mse == 0 ? 1 : 0};
}

}  // namespace shohin
