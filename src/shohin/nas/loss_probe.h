// A model's losses on training batches, for the searches that look at them or their gradients without learning.
#pragma once

#include "shohin/ops/ops.h"
#include "shohin/train/training_step.h"

namespace shohin {

class LossProbe {
 public:
  /// The batches are as large as the recipe's, but others than its first. The images must outlive it.
  LossProbe(const Model& model, const ImageCache& train, const Recipe& recipe, const Augmentation& augmentation)
      : batcher_(train, recipe.batch, augmentation, recipe.seed + 1),
        inputs_(model.preprocessing, model.tasks, batcher_.form()),
        losses_(task_losses(model, model.network({inputs_.images()}), inputs_, train, recipe)),
        total_(sum(concat(losses_, 0))) {}

  const Tensors& losses() const { return losses_; }
  const Tensor& total() const { return total_; }

  /// Runs a plan of these tensors, or of their gradients, on the batch of this number.
  void run(Plan& plan, Index batch) {
    inputs_.feed(plan, batcher_.at(batch));
    plan.run();
  }

 private:
  Batcher batcher_;
  LabelledBatch inputs_;
  Tensors losses_;
  Tensor total_;
};

}  // namespace shohin
