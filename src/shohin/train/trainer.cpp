#include "shohin/train/trainer.h"

#include <cmath>

#include "shohin/core/error.h"
#include "shohin/datasets/batcher.h"
#include "shohin/nn/losses.h"
#include "shohin/optim/moving_average.h"
#include "shohin/train/stopwatch.h"

namespace shohin {
namespace {

void feed(Plan& plan, const ImageBatch& images, const Batch& batch) {
  plan.set(images.pixels, batch.pixels);
  plan.set(images.settings, as_floats(batch.settings));
}

/// A running variance starts at 1, and needs a hundred steps to come down to the 0.001 of a depthwise layer.
/// Starting from a real batch makes short runs and early epochs score what they have learnt.
void start_statistics(const Batch& batch, const Model& model, const DevicePtr& device) {
  const ImageBatch images(model.preprocessing, std::ssize(batch.labels));
  Plan plan = compile(device, model.network({images.images}), {.mode = Mode::training, .restart_statistics = true});
  feed(plan, images, batch);
  plan.run();
}

/// Augmentation, forward, backward and update, as one plan.
class TrainingStep {
 public:
  TrainingStep(const Model& model, const Recipe& recipe, const DevicePtr& device)
      : images_(model.preprocessing, recipe.batch),
        labels_(input("labels", {recipe.batch})),
        loss_(cross_entropy(model.network({images_.images})[0], labels_, recipe.label_smoothing)),
        optimizer_(loss_, recipe.optimizer),
        average_(recipe.average_decay > 0 ? model.network.parameters() : Parameters(), recipe.average_decay),
        plan_(compile(device, average_.with_step(optimizer_.with_step({loss_})),
                      {.mode = Mode::training, .seed = recipe.seed})) {}

  /// Returns the batch's loss.
  float run(const Batch& batch, float rate) {
    feed(plan_, images_, batch);
    plan_.set(labels_, batch.labels);
    average_.prepare(plan_);
    optimizer_.step(plan_, rate);
    return plan_.item(loss_);
  }

  MovingAverage& average() { return average_; }

 private:
  ImageBatch images_;
  Tensor labels_, loss_;
  Optimizer optimizer_;
  MovingAverage average_;
  Plan plan_;
};

/// Remembers the weights that the run should end with.
class Selection {
 public:
  explicit Selection(Parameters parameters) : parameters_(std::move(parameters)) {}

  /// Returns whether it kept the present weights.
  bool offer(const std::optional<Scores>& val) {
    if (val && val->all.share() < best_ - val->standard_error()) return false;
    if (val) best_ = std::max(best_, val->all.share());
    values_.clear();
    for (const Parameter& p : parameters_) values_.push_back(p.read());
    return true;
  }

  void restore() {
    for (std::size_t i = 0; i < values_.size(); ++i) parameters_[i].write(std::move(values_[i]));
  }

 private:
  Parameters parameters_;
  std::vector<std::vector<float>> values_;
  double best_ = 0;
};

class Run {
 public:
  Run(const Model& model, const TrainingData& data, const Recipe& recipe, const DevicePtr& device, Observer& observer)
      : data_(data),
        recipe_(recipe),
        observer_(observer),
        classes_(std::ssize(model.tasks[0].classes)),
        batcher_(data.train, recipe.batch, recipe.augmentation, recipe.seed),
        step_(model, recipe, device),
        predictor_(model, device, data.val.size()),
        selection_(model.network.parameters()) {
    start_statistics(batcher_.at(0), model, device);
  }

  void to_the_end() {
    for (Progress progress; progress.fraction < 1; ++progress.epoch) {
      run_epoch(progress);
      if (progress.fraction < 1 && progress.epoch % epochs_between_checks() != 0) {
        observer_.on_epoch(progress, std::nullopt, false);
        continue;
      }
      step_.average().swap();
      const auto val = data_.val.size() > 0 ? std::optional(score(predictor_, data_.val, classes_)) : std::nullopt;
      observer_.on_epoch(progress, val, selection_.offer(val));
      step_.average().swap();
    }
    selection_.restore();
  }

 private:
  /// Keeps validation to about a tenth of the run.
  Index epochs_between_checks() const { return 1 + 3 * data_.val.size() / data_.train.size(); }

  /// The share of the run that has passed, `ahead` steps from now.
  double fraction(double ahead) const {
    if (recipe_.epochs > 0)
      return (static_cast<double>(steps_) + ahead) / static_cast<double>(recipe_.epochs * batcher_.steps_per_epoch());
    if (steps_ == 0) return 0;
    // Scoring an image takes about a third as long as training on it.
    const double per_step = step_seconds_ / static_cast<double>(steps_);
    const double scoring = per_step / 3 * static_cast<double>(data_.val.size() + data_.images_to_score) /
                           static_cast<double>(recipe_.batch);
    const double available = std::max(recipe_.seconds - scoring, recipe_.seconds / 2);
    return available > 0 ? (clock_.seconds() + ahead * per_step) / available : 1;
  }

  void run_epoch(Progress& progress) {
    double total = 0;
    for (Index i = 1; i <= batcher_.steps_per_epoch() && progress.fraction < 1; ++i) {
      const Stopwatch watch;
      progress.rate = recipe_.schedule.at(fraction(0.5));
      const float loss = step_.run(batcher_.at(steps_), progress.rate);
      if (!std::isfinite(loss)) {
        throw std::runtime_error(fmt::format(
            "the loss became {} in epoch {}, at a learning rate of {:.3g}; try a lower rate, or clip the gradients",
            loss, progress.epoch, progress.rate));
      }
      ++steps_;
      step_seconds_ += watch.seconds();
      total += loss;
      progress.fraction = std::min(1.0, fraction(0));
      progress.loss = total / static_cast<double>(i);
      progress.images_per_second = static_cast<double>(steps_ * recipe_.batch) / step_seconds_;
      progress.seconds = clock_.seconds();
      observer_.on_step(progress);
    }
  }

  Stopwatch clock_;
  const TrainingData& data_;
  const Recipe& recipe_;
  Observer& observer_;
  Index classes_;
  Batcher batcher_;
  TrainingStep step_;
  Predictor predictor_;
  Selection selection_;
  Index steps_ = 0;
  double step_seconds_ = 0;
};

}  // namespace

void train(const Model& model, const TrainingData& data, const Recipe& recipe, const DevicePtr& device,
           Observer& observer) {
  Run(model, data, recipe, device, observer).to_the_end();
}

}  // namespace shohin
