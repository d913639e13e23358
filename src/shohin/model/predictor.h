// Runs a model on fitted images and decodes its outputs. Evaluation and prediction both go through here.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/model/decoding.h"

namespace shohin {

class Predictor {
 public:
  /// Suits about `images` images a call, though any number works. It follows later changes to the weights.
  /// Throws an InputError unless every task is a classification.
  Predictor(const Model&, DevicePtr, Index images);

  /// `pixels` holds images as Preprocessing::fit writes them. The result is indexed [task][image].
  std::vector<std::vector<Classification>> predict(std::span<const std::uint8_t> pixels);

 private:
  Index image_bytes_, batch_;
  ImageBatch inputs_;
  Tensors probabilities_;
  Plan plan_;
};

}  // namespace shohin
