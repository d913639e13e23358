#include "shohin/ops/assignment.h"

#include <numbers>

#include "ops/cases.h"
#include "shohin/kernels/reference/assignment.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/detection/loss.h"
#include "shohin/ops/gradient.h"

namespace shohin::test {
namespace {

constexpr ImageSize kSize{64, 32};
constexpr Index kAnchors = 42;
constexpr Index kClasses = 3;

/// Image n has n objects, so the first has none. They are large enough to compete for anchors.
Tensor random_truths(Random& random, Index batch) {
  Floats truths(batch * 5 * batch, -1);
  for (Index n = 0; n < batch; ++n) {
    for (Index g = 0; g < n; ++g) {
      const Floats corner = random.uniforms(2, 0, 14);
      const Floats box{2 * corner[0], corner[1], 2 * corner[0] + random.uniform(3, 50),
                       corner[1] + random.uniform(3, 30), static_cast<float>(random.integer(0, kClasses - 1))};
      for (Index row = 0; row < 5; ++row) truths[(n * 5 + row) * batch + g] = box[row];
    }
  }
  return constant({batch, 5, batch}, truths);
}

Array array_of(const Tensor& t) {
  Array array(t.shape());
  std::ranges::copy(Parameter::from(t).value().read(), array.values.begin());
  return array;
}

TEST_CASE("the assignment of anchors matches its reference") {
  Random random(0, "assignment");
  for (const Index batch : {1, 6, 32}) {
    const Tensor points = constant({1, 3, kAnchors}, anchor_points(kSize));
    const Tensor logits = random_parameter(random, {batch, kClasses, kAnchors}, -3, 3);
    const Tensor distances = random_parameter(random, {batch, 4, kAnchors}, 0.2F, 2);
    const Tensor truths = random_truths(random, batch);
    const Array expected =
        ref::assign_anchors(array_of(points), array_of(logits), array_of(distances), array_of(truths));
    for (const DevicePtr& device : all_devices())
      CHECK(error_of(eval_all(device, {assign_anchors(points, logits, distances, truths)})[0], expected.values) < 2e-5);
  }
}

TEST_CASE("the detection loss has the value worked out by hand, with and without an object") {
  // With even chances over three bins, every box reaches one stride from its anchor.
  const Parameter output = Parameter::filled("output", {1, 4 * 3 + 1, kAnchors}, 0);
  const double log2 = std::numbers::ln2;
  const double empty_anchor = 0.75 * 0.25 * log2;
  const auto terms = [&](const Floats& truth) {
    const auto [classes, iou, dfl] = detection_loss(output, constant({1, 5, 1}, truth), 1, kSize);
    return eval(concat({reshape(classes, {1}), reshape(iou, {1}), reshape(dfl, {1})}, 0));
  };
  CHECK(error_of(terms({0, 0, 0, 0, -1}), std::vector{kAnchors * empty_anchor, 0.0, 0.0}) < 1e-5);
  // Only the anchor at (12, 12) lies in this one. Its box of 16 pixels holds the object's 6, and learns that IoU.
  const double q = 36.0 / 256;
  CHECK(error_of(terms({9, 9, 15, 15, 0}), std::vector{(kAnchors - 1) * empty_anchor + q * log2, 2.5 * q * (1 - q),
                                                       0.5 * q * std::log(3.0)}) < 1e-4);
}

TEST_CASE("the detection loss has the same gradient on every device") {
  Random random(0, "loss");
  const Tensor output = random_parameter(random, {4, Index{4} * 5 + kClasses, kAnchors});
  const auto [classes, iou, dfl] = detection_loss(output, random_truths(random, 4), kClasses, kSize);
  const Tensor gradient = grad(classes + iou + dfl, {output})[0];
  const Floats expected = eval_all(open_cpu(), {gradient}, {.fuse = false})[0];
  CHECK(std::ranges::max(expected) > 1e-3);
  for (const DevicePtr& device : all_devices()) CHECK(error_of(eval_all(device, {gradient})[0], expected) < 1e-4);
}

}  // namespace
}  // namespace shohin::test
