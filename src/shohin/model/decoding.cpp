#include "shohin/model/decoding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "shohin/ops/elementwise.h"
#include "shohin/ops/reduce.h"
#include "shohin/ops/softmax.h"

namespace shohin {
namespace {

Tensor best_classes(const Tensor& logits) {
  const Reduce across{.axes = {1}, .keep_axes = true};
  std::vector<float> numbers(logits.size(1));
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const Tensor best = max(equal(logits, max(logits, across)) * constant({1, logits.size(1), 1, 1}, numbers), across);
  return best + sum(logits, across) * 0;  // Logits that are not finite must not pass for class 0.
}

}  // namespace

Tensors decode(const std::vector<Task>& tasks, Tensors outputs) {
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].kind == Task::Kind::classification) outputs[i] = softmax(outputs[i]);
    if (tasks[i].kind == Task::Kind::segmentation) outputs[i] = best_classes(outputs[i]);
  }
  return outputs;
}

Classification classify(std::span<const float> probabilities) {
  require_finite(probabilities);
  const auto best = std::ranges::max_element(probabilities);
  return {best - probabilities.begin(), *best};
}

void require_finite(std::span<const float> decoded) {
  if (std::ranges::all_of(decoded, [](float value) { return std::isfinite(value); })) return;
  throw std::range_error("the model's outputs are not finite: its training diverged; train with a lower learning rate");
}

}  // namespace shohin
