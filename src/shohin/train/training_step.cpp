#include "shohin/train/training_step.h"

#include "shohin/core/error.h"
#include "shohin/nn/detection/loss.h"
#include "shohin/nn/losses.h"
#include "shohin/ops/ops.h"
#include "shohin/train/batch_advice.h"

namespace shohin {

namespace {

/// The images must leave most of a GPU's memory to the network. They are copied once more on their way there.
bool suits_holding(const ImageCache& images, const Device& device) {
  constexpr Index kMostImages = 1 << 24;  // That a float can number.
  if (device.shares_memory() || images.store().streams() || images.size() > kMostImages) return false;
  return images.store().memory_bytes() <=
         std::min<std::size_t>({device.free_bytes() / 8, available_memory() / 2, kMaxElements});
}

}  // namespace

Tensors task_losses(const Model& model, const Tensors& outputs, const LabelledBatch& batch, const ImageCache& train,
                    const Recipe& recipe) {
  Tensors losses;
  for (std::size_t t = 0; t < outputs.size(); ++t) {
    const auto& [labels, known] = batch.labels(t);
    if (model.tasks[t].has_boxes()) {
      const auto [classes, iou, dfl] =
          detection_loss(outputs[t], labels, outputs_for(model.tasks[t]), model.preprocessing.size, recipe.loss_gains);
      losses.push_back(concat({reshape(classes, {1}), reshape(iou, {1}), reshape(dfl, {1})}, 0));
      continue;
    }
    const Tensor loss = model.tasks[t].has_classes()
                            ? masked_cross_entropy(outputs[t], labels, known, recipe.label_smoothing)
                            : masked_l1_loss(outputs[t], labels, known) / train.spread(t).std;
    losses.push_back(reshape(loss, {1}));
  }
  return losses;
}

void check_aids(const Model& model, const Recipe& recipe) {
  if (std::max(recipe.drop_path, recipe.auxiliary) > 0 && !has_cells(model.network))
    throw InputError("--drop-path and --auxiliary apply to cell networks, and {} is none", model.architecture);
  if (recipe.auxiliary > 0 && std::ranges::count(model.tasks, Task::Kind::classification, &Task::kind) == 0)
    throw InputError("--auxiliary adds a classifier, and no task is a classification");
}

void scale_to_labels(Model& model, std::size_t task, const ImageCache& train) {
  if (model.tasks[task].has_classes()) return;
  const auto [mean, std] = train.spread(task);
  model.network.outputs[task] = model.network.outputs[task] * std + mean;
}

TrainingStep::TrainingStep(const Model& model, const ImageCache& train, const Recipe& recipe,
                           const DevicePtr& device) try
    : recipe_(recipe),
      inputs_(model.preprocessing, model.tasks, BatchForm::of(train, recipe.batch_of_a_rank(), recipe.augmentation),
              suits_holding(train, *device) ? train.size() : 0),
      network_(model, inputs_.images(), {recipe.drop_path > 0, recipe.auxiliary > 0, recipe.seed}),
      losses_(concat(task_losses(model, network_.outputs, inputs_, train, recipe), 0)),
      total_(objective()),
      exchange_(recipe.ranks->size() > 1 ? std::make_optional<GradientExchange>(recipe.ranks, device, losses_,
                                                                                gradients_of(total_), recipe.seed)
                                         : std::nullopt),
      optimizer_(exchange_ ? exchange_->means() : gradients_of(total_), recipe.optimizer),
      average_(recipe.average_decay > 0 ? model.network.parameters() : Parameters(), recipe.average_decay),
      state_(parameters_of(average_.with_step(optimizer_.with_step({losses_, total_})))),
      plan_(compile(device, outputs(), {.mode = Mode::training, .seed = recipe.seed})) {
  std::erase_if(state_, [](const Parameter& p) { return p.kind() == Parameter::Kind::constant; });
  if (holds_images()) inputs_.hold(first_plan(), train);
} catch (const ShortageError& error) {
  advise_on_batch(error, recipe.batch);
}

Tensor TrainingStep::objective() const {
  Tensor total = sum(losses_);
  for (const auto& [task, logits] : network_.auxiliary) {
    const LabelledBatch::Labels& labels = inputs_.labels(task);
    total =
        total + masked_cross_entropy(logits, labels.values, labels.known, recipe_.label_smoothing) * recipe_.auxiliary;
  }
  return total;
}

void TrainingStep::run(float rate, double share_of_run) {
  network_.drop_paths(first_plan(), recipe_.drop_path * static_cast<float>(share_of_run),
                      steps_++ * recipe_.ranks->size() + recipe_.ranks->rank());
  if (exchange_) exchange_->run(plan_);
  average_.prepare(plan_);
  optimizer_.step(plan_, rate);
}

void TrainingStep::resume_after(Index steps) {
  steps_ = steps;
  optimizer_.resume_after(steps);
  average_.resume_after(steps);
  first_plan().resume_after(steps);
}

}  // namespace shohin
