// Augmentation, forward pass, losses, backward pass and update, as one plan, or as two where ranks share the batch.
#pragma once

#include "shohin/model/model.h"
#include "shohin/nn/cell_aids.h"
#include "shohin/optim/moving_average.h"
#include "shohin/train/gradient_exchange.h"
#include "shohin/train/labelled_batch.h"
#include "shohin/train/recipe.h"

namespace shohin {

/// Call it once on each new head, whose outputs are near 0 and move by about 1. For a task of values, it makes the
/// graph turn those into the labels' own unit, so that every runtime gives that.
void scale_to_labels(Model&, std::size_t task, const ImageCache& train);

/// One for each task, with an element for each of its `loss_names`. `outputs` are the network's on the batch.
Tensors task_losses(const Model&, const Tensors& outputs, const LabelledBatch&, const ImageCache& train, const Recipe&);

/// Throws an InputError if the recipe asks for drop path or an auxiliary head, and they would do nothing.
void check_aids(const Model&, const Recipe&);

/// It lowers the plain sum of the tasks' losses. They need no weights, since each is near 1 for a network that knows
/// nothing: cross-entropy for classes, and for values the L1 loss in standard deviations of the training labels.
class TrainingStep {
 public:
  TrainingStep(const Model&, const ImageCache& train, const Recipe&, const DevicePtr&);

  /// Whether the training images live on the device, so that a batch needs none of their bytes.
  bool holds_images() const { return inputs_.holds_images(); }

  void feed(const Batch& batch) { inputs_.feed(first_plan(), batch); }
  /// On a GPU it only starts the step, and the next batch may be fed at once.
  void run(float rate, double share_of_run = 0);
  /// Each of `loss_names` in the last step. A task's is 0 if the batch had no label for it.
  std::vector<float> losses() const { return exchange_ ? exchange_->losses() : plan_.get(losses_); }

  MovingAverage& average() { return average_; }

  /// All that steps change: weights, running statistics, the optimiser's moments and the moving average.
  const Parameters& state() const { return state_; }
  /// Goes on as after this many steps, once the state has the values that they left.
  void resume_after(Index steps);

 private:
  Tensors outputs() const { return average_.with_step(optimizer_.with_step(exchange_ ? Tensors() : Tensors{losses_})); }
  Plan& first_plan() { return exchange_ ? exchange_->plan() : plan_; }

  Tensor objective() const;

  Recipe recipe_;
  Index steps_ = 0;
  LabelledBatch inputs_;
  AidedNetwork network_;
  Tensor losses_, total_;
  std::optional<GradientExchange> exchange_;
  Optimizer optimizer_;
  MovingAverage average_;
  Parameters state_;
  Plan plan_;
};

}  // namespace shohin
