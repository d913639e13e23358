#include "shohin/train/box_score.h"

#include "support/checks.h"

namespace shohin::test {
namespace {

using doctest::Approx;

TEST_CASE("average precision follows COCO's rules, by hand") {
  BoxScore score(2);
  // A hit, a duplicate, a box in a crowd, and a hit with an IoU of 0.72. The second class has no objects.
  const std::vector<Box> truths{{0, 0, 10, 10}, {20, 0, 30, 10}, {50, 0, 90, 40, 0, true}};
  const std::vector<Detection> found{{0, 0, 10, 10, 0, 0.9F},
                                     {0, 0, 10, 9, 0, 0.8F},
                                     {60, 5, 70, 15, 0, 0.7F},
                                     {20, 0, 30, 7.2F, 0, 0.6F},
                                     {0, 0, 9, 9, 1, 0.2F}};
  CHECK(score.add(truths, found, 0.5F) == 1);
  const double loose = (51 + 50 * 2.0 / 3) / 101;
  CHECK(score.mean_average_precision(1) == Approx(loose));
  CHECK(score.mean_average_precision(BoxScore::kOverlaps) == Approx((loose + 51.0 / 101) / 2));
  CHECK(score.at(0.85F).recall == 0.5);
  CHECK(score.at(0.5F).precision == Approx(2.0 / 3));
  CHECK(score.at(score.best_threshold()).f1 == Approx(0.8));
}

TEST_CASE("without detections or without objects every score is 0") {
  BoxScore missed(1);
  CHECK(missed.add(std::vector<Box>{{0, 0, 1, 1}}, {}) == 1);
  BoxScore invented(1);
  CHECK(invented.add({}, std::vector<Detection>{{0, 0, 1, 1, 0, 0.5F}}) == 1);
  for (const BoxScore& score : {missed, invented}) CHECK(score.mean_average_precision(10) + score.at(0.1F).f1 == 0);
}

}  // namespace
}  // namespace shohin::test
