#include "shohin/nas/regression.h"

#include <cmath>

#include "support/checks.h"

namespace shohin::test {
namespace {

using doctest::Approx;
using enum RegressorKind;
using Row = std::vector<double>;

constexpr std::array kKinds{tree, forest, boosting, linear, svr};

/// A smooth function of two features, beside a third that means nothing.
Examples waves(int rows, std::uint64_t seed) {
  Random random(seed, "waves");
  Examples examples;
  for (int i = 0; i < rows; ++i) {
    const Row& x = examples.features.emplace_back(Row{random.uniform(), random.uniform(), random.uniform()});
    examples.targets.push_back(std::sin(6 * x[0]) + 2 * x[1]);
  }
  return examples;
}

Row predictions(const Regressor& predict, const Examples& examples) {
  Row result;
  for (const Row& features : examples.features) result.push_back(predict(features));
  return result;
}

TEST_CASE("a tree splits midway, and averages the rows that it cannot tell apart") {
  const Regressor predict = fit(tree, {{{0}, {0}, {2}, {6}}, {1, 3, 10, 20}});
  CHECK(predict(Row{1}) == 2);
  CHECK(predict(Row{1.01}) == 10);
  CHECK(predict(Row{4}) == 10);
  CHECK(predict(Row{4.01}) == 20);
}

TEST_CASE("a tree learns exclusive or, whose first split gains nothing") {
  const Examples examples{{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, {0, 1, 1, 0}};
  CHECK(predictions(fit(tree, examples), examples) == examples.targets);
}

TEST_CASE("a tree separates neighbouring doubles") {
  const Examples examples{{{1}, {std::nextafter(1.0, 0.0)}}, {5, 7}};
  CHECK(predictions(fit(tree, examples), examples) == examples.targets);
}

TEST_CASE("boosting leaves 0.9 of the residual in each of 100 rounds") {
  CHECK(1 - fit(boosting, {{{0}, {1}}, {-1, 1}})(Row{1}) == Approx(std::pow(0.9, 100)).scale(0));
}

TEST_CASE("three in four of a forest's trees have seen a given one of two rows") {
  CHECK(std::abs(fit(forest, {{{0}, {1}}, {0, 1}})(Row{1}) - 0.75) < 0.13);  // Three standard deviations.
}

TEST_CASE("least squares shares a weight between equal columns, and gives a constant one none") {
  const Regressor predict = fit(linear, {{{1, 1, 0.1}, {2, 2, 0.1}, {4, 4, 0.1}}, {5, 7, 11}});
  CHECK(predict(Row{10, 10, 0.1}) == Approx(23));
  CHECK(predict(Row{10, 0, 1e6}) == Approx(13));
  CHECK(fit(linear, {{{0.1}, {0.1}, {0.1}}, {0.1, 0.2, 0.9}})(Row{50}) == Approx(0.4));
}

TEST_CASE("support vectors fit as far as the edge of their tube") {
  const Regressor predict = fit(svr, {{{0}, {1}}, {0, 1}});
  CHECK(predict(Row{0}) == Approx(0.1));
  // The variance is 1/4, so gamma is 4.
  CHECK(predict(Row{1.5}) == Approx(0.5 + 0.4 * (std::exp(-1) - std::exp(-9)) / (1 - std::exp(-4))));
}

TEST_CASE("each regressor predicts rows that it has not seen") {
  const Examples unseen = waves(200, 1);
  for (const RegressorKind kind : kKinds) {
    CAPTURE(kind);
    const Row predicted = predictions(fit(kind, waves(400, 0)), unseen);
    CHECK(errors_of(unseen.targets, predicted).r2 > (kind == linear ? 0.7 : 0.93));
  }
}

TEST_CASE("each regressor fits a single example") {
  for (const RegressorKind kind : kKinds) CHECK(fit(kind, {{{1, 2, 3}}, {4}})(Row{0, 5, 0}) == Approx(4));
}

TEST_CASE("the seed decides a regressor") {
  const auto with = [](RegressorKind kind, int seed) {
    return predictions(fit(kind, waves(50, 0), seed), waves(50, 1));
  };
  for (const RegressorKind kind : kKinds) CHECK(with(kind, 1) == with(kind, 1));
  CHECK(with(forest, 1) != with(forest, 2));
}

TEST_CASE("the errors of a regression follow their definitions") {
  const RegressionErrors errors = errors_of(Row{1, 2, 6}, Row{2, 2, 3});
  CHECK(errors.mae == Approx(4.0 / 3));
  CHECK(errors.mse == Approx(10.0 / 3));
  CHECK(errors.rmse == Approx(std::sqrt(10.0 / 3)));
  CHECK(errors.r2 == Approx(1 - 10.0 / 14));
  CHECK(errors_of(Row{0.1, 0.1, 0.1}, Row{0.1, 0.1, 0.1}).r2 == 1);
  CHECK(errors_of(Row{0.1, 0.1, 0.1}, Row{0.1, 0.1, 0.2}).r2 == 0);
}

TEST_CASE("malformed examples are refused") {
  check_refused([] { fit(tree, {}); }, "at least one example");
  check_refused([] { fit(tree, {{{1, 2}, {1}}, {0, 0}}); }, "expected 2 features, and got 1");
  check_refused([] { fit(svr, {{{1}, {2}}, {0}}); }, "expected 2 targets, and got 1");
  check_refused([] { fit(linear, {{{1, NAN}}, {0}}); }, "feature 1 is nan");
  check_refused([] { fit(forest, {{{1}}, {0}})(Row{1, 2}); }, "expected 1 features, and got 2");
  check_refused([] { errors_of(Row{1, 2}, Row{1}); }, "1 predictions of 2 targets");
}

}  // namespace
}  // namespace shohin::test
