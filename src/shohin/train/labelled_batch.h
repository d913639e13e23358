// The inputs of a plan that takes a Batch: its images, and each task's labels as the augmentation leaves them.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/datasets/batcher.h"

namespace shohin {

class LabelledBatch {
 public:
  /// Both are [batch, 1], or for a dense task [batch, channels, height, width]. A detection has only
  /// values, which are the truths of ops/assignment.h.
  struct Labels {
    Tensor values;  // Finite, even where there is no label.
    Tensor known;   // 1 where there is one, and 0 elsewhere.
  };

  /// If `held` is positive, the plan keeps the bytes of that many images, and each batch only picks from them.
  LabelledBatch(const Preprocessing&, const std::vector<Task>&, const BatchForm&, Index held = 0);

  const Tensor& images() const { return images_.images; }
  const Labels& labels(std::size_t task) const { return labels_[task]; }

  bool holds_images() const { return bool{images_.picks}; }
  /// Once, if it holds images.
  void hold(Plan&, const ImageCache&) const;
  void feed(Plan&, const Batch&) const;

 private:
  void feed_bytes(Plan&, const Batch&) const;

  ImageBatch images_;
  std::vector<Labels> labels_;
  std::vector<Tensors> planes_;  // [task][channel]
};

}  // namespace shohin
