// The inputs of a plan that takes a Batch: its images, and each task's labels as the augmentation leaves them.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/datasets/image_cache.h"

namespace shohin {

class LabelledBatch {
 public:
  /// Both are [batch, 1], or for a dense task [batch, channels, height, width].
  struct Labels {
    Tensor values;  // Finite, even where there is no label.
    Tensor known;   // 1 where there is one, and 0 elsewhere.
  };

  LabelledBatch(const Preprocessing&, const std::vector<Task>&, Index batch);

  const Tensor& images() const { return images_.images; }
  const Labels& labels(std::size_t task) const { return labels_[task]; }

  void feed(Plan&, const Batch&) const;

 private:
  ImageBatch images_;
  std::vector<Labels> labels_;
  std::vector<Tensors> planes_;  // [task][channel]
};

}  // namespace shohin
