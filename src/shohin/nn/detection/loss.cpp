#include "shohin/nn/detection/loss.h"

#include "shohin/nn/detection/head.h"
#include "shohin/ops/assignment.h"

namespace shohin {
namespace {

/// An object's class learns its score, weighted by that. All else learns 0, the less the nearer it is already.
Tensor varifocal(const Tensor& logits, const Tensor& labels, const Tensor& scores) {
  const Tensor is_label = equal(labels, channel_numbers(logits.size(1)));
  const Tensor targets = is_label * scores;
  const Tensor chances = sigmoid(logits);
  return sum((targets + (1 - is_label) * 0.75F * chances * chances) * (softplus(logits) - logits * targets));
}

/// Of two boxes, each given by its four distances from one point.
Tensor generalised_iou(const Tensors& a, const Tensors& b) {
  constexpr float kEpsilon = 1e-10F;
  const auto area = [](const auto& side) { return relu(side(0) + side(2)) * relu(side(1) + side(3)); };
  const Tensor shared = area([&](int i) { return minimum(a[i], b[i]); });
  const Tensor hull = area([&](int i) { return maximum(a[i], b[i]); }) + kEpsilon;
  const Tensor either = area([&](int i) { return a[i]; }) + area([&](int i) { return b[i]; }) - shared + kEpsilon;
  return shared / either - (hull - either) / hull;
}

/// Cross-entropy with the two bins around the distance, each weighted by its nearness.
Tensor distribution_focal(const Tensor& log_chances, const Tensor& distance, const Tensor& weight) {
  const Index bins = log_chances.size(1);
  const Tensor reachable = minimum(relu(distance), scalar(static_cast<float>(bins) - 1.01F));
  return -sum(relu(1 - abs(reachable - channel_numbers(bins))) * weight * log_chances);
}

}  // namespace

DetectionLoss detection_loss(const Tensor& output, const Tensor& truths, Index classes, ImageSize size,
                             const LossGains& gains) {
  const DetectorOutput parts(output, classes);
  Tensors log_chances;
  Tensors distances;
  for (const Tensor& side : parts.sides)
    distances.push_back(mean_bin(exp(log_chances.emplace_back(log_softmax(side)))));
  const Tensor targets =
      assign_anchors(constant({1, 3, output.size(2)}, anchor_points(size)), parts.logits, concat(distances), truths);
  const auto target = [&](Index row) { return slice(targets, 1, {row, row + 1}); };
  const Tensor scores = target(1);
  const Tensors wanted{target(2), target(3), target(4), target(5)};

  Tensor dfl = distribution_focal(log_chances[0], wanted[0], scores);
  for (int side = 1; side < 4; ++side) dfl = dfl + distribution_focal(log_chances[side], wanted[side], scores);
  const Tensor total = maximum(sum(scores), scalar(1));
  return {.classes = varifocal(parts.logits, target(0), scores) * gains[0] / total,
          .iou = sum((1 - generalised_iou(distances, wanted)) * scores) * gains[1] / total,
          .dfl = dfl * (gains[2] / 4) / total};
}

}  // namespace shohin
