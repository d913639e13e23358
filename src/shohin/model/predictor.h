// Runs a model on fitted images and decodes its outputs. Evaluation and prediction both go through here.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/model/boxes.h"
#include "shohin/model/decoding.h"

namespace shohin {

/// What a model says about one image in one task.
struct Answer {
  /// In the form of the task's labels: a class's number or a value, and for a dense task [channel][height][width] of
  /// those at the input's size.
  std::vector<float> values;
  float score = 1;               // In a classification, the class's probability.
  std::vector<Detection> boxes;  // In a detection, the best first.

  Index label() const { return static_cast<Index>(values[0]); }
};

class Predictor {
 public:
  /// Suits about `images` images in all, though any number works. It follows later changes to the weights.
  /// Throws an InputError if a task is a raw tensor. Boxes are in the pixels of the input, and have at least
  /// `threshold`.
  Predictor(const Model&, DevicePtr, Index images, float threshold = kLowestScore);

  /// How many images it computes at a time.
  Index batch() const { return batch_; }
  const std::vector<Task>& tasks() const { return tasks_; }

  /// `pixels` holds images as Preprocessing::fit writes them. The result is indexed [image][task].
  std::vector<std::vector<Answer>> predict(std::span<const std::uint8_t> pixels);

 private:
  std::vector<Task> tasks_;
  Index image_bytes_, batch_;
  ImageBatch inputs_;
  Tensors decoded_;
  Plan plan_;
  float threshold_;
  std::map<std::size_t, BoxDecoder> box_decoders_;
};

}  // namespace shohin
