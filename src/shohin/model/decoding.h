// From a network's outputs to answers. Evaluation, prediction and the runtime all decode here.
#pragma once

#include "shohin/model/model.h"

namespace shohin {

struct Classification {
  Index label;  // An index into the task's classes.
  float score;  // Its probability.
};

/// The part of decoding that runs in the plan: logits become probabilities, and a raw tensor stays as it is.
Tensors decode(const std::vector<Task>&, Tensors outputs);

/// The best of one image's probabilities. Throws a std::range_error if they are not numbers.
Classification classify(std::span<const float> probabilities);

}  // namespace shohin
