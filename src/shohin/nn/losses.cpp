#include "shohin/nn/losses.h"

#include <numeric>

#include "shohin/core/error.h"
#include "shohin/ops/ops.h"

namespace shohin {
namespace {

// Broadcasting [n, 1] against [n] would give a plausible and wrong loss.
void check_targets(std::string_view loss, const Tensor& outputs, const Tensor& targets, const Shape& expected) {
  if (targets.shape() == expected) return;
  throw InputError("{}: outputs of shape {} need targets of shape {}, not {}", loss, to_string(outputs.shape()),
                   to_string(expected), to_string(targets.shape()));
}

/// From one class's number along axis 1 to a 1 among zeros. What is no class's number gives only zeros.
Tensor one_hot(const Tensor& labels, Index classes) {
  Shape per_class(labels.rank(), 1);
  per_class[1] = classes;
  std::vector<float> numbers(classes);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  return equal(labels, constant(per_class, numbers));
}

Tensor count_of(const Tensor& known) { return maximum(sum(known), scalar(1)); }

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, float smoothing) {
  const Index classes = logits.size(1);
  Shape shape = logits.shape();
  shape.erase(shape.begin() + 1);
  check_targets("cross_entropy", logits, labels, shape);
  shape.insert(shape.begin() + 1, 1);
  Tensor targets = one_hot(reshape(labels, shape), classes);
  targets = targets / sum(targets, {.axes = {1}, .keep_axes = true});  // 0 / 0 for a label that is no class.
  if (smoothing > 0) targets = targets * (1 - smoothing) + smoothing / static_cast<float>(classes);
  return sum(log_softmax(logits) * targets) * (-1 / static_cast<float>(labels.elements()));
}

Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  check_targets("binary_cross_entropy", logits, targets, logits.shape());
  return mean(softplus(logits) - logits * targets);
}

Tensor l1_loss(const Tensor& outputs, const Tensor& targets) {
  check_targets("l1_loss", outputs, targets, outputs.shape());
  return mean(abs(outputs - targets));
}

Tensor l2_loss(const Tensor& outputs, const Tensor& targets) {
  check_targets("l2_loss", outputs, targets, outputs.shape());
  const Tensor error = outputs - targets;
  return mean(error * error);
}

Tensor masked_cross_entropy(const Tensor& logits, const Tensor& labels, const Tensor& known, float smoothing) {
  const Index classes = logits.size(1);
  Shape shape = logits.shape();
  shape[1] = 1;
  for (const Tensor& targets : {labels, known}) check_targets("masked_cross_entropy", logits, targets, shape);
  Tensor targets = one_hot((labels + 1) * known - 1, classes);
  if (smoothing > 0) targets = targets * (1 - smoothing) + known * (smoothing / static_cast<float>(classes));
  return -sum(log_softmax(logits) * targets) / count_of(known);
}

Tensor masked_l1_loss(const Tensor& outputs, const Tensor& targets, const Tensor& known) {
  for (const Tensor& given : {targets, known}) check_targets("masked_l1_loss", outputs, given, outputs.shape());
  return sum(abs(outputs - targets) * known) / count_of(known);
}

}  // namespace shohin
