#include "shohin/model/decoding.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "shohin/ops/softmax.h"

namespace shohin {

Tensors decode(const std::vector<Task>& tasks, Tensors outputs) {
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].kind == Task::Kind::classification) outputs[i] = softmax(outputs[i]);
  }
  return outputs;
}

Classification classify(std::span<const float> probabilities) {
  const auto best = std::ranges::max_element(probabilities);
  if (std::isnan(*best)) {
    throw std::range_error(
        "the model's outputs are not finite: its training diverged; train with a lower learning rate");
  }
  return {best - probabilities.begin(), *best};
}

}  // namespace shohin
