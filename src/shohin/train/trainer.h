// The one training loop, for any mix of tasks.
#pragma once

#include "shohin/datasets/batcher.h"
#include "shohin/train/run_state.h"
#include "shohin/train/scoring.h"
#include "shohin/train/stopwatch.h"
#include "shohin/train/training_step.h"

namespace shohin {

struct Progress {
  double fraction = 0;  // Of the run.
  Index epoch = 1;
  double loss = 0;  // The mean over the epoch so far.
  float rate = 0;
  double images_per_second = 0;
  double seconds = 0;
};

/// Watches a run.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_step(const Progress&) {}
  /// `val` is empty if the epoch was not validated. `kept`: its weights are the run's result so far.
  virtual void on_epoch(const Progress&, const std::optional<Scores>& /*val*/, bool /*kept*/) {}
};

struct TrainingData {
  const ImageCache& train;
  const ImageCache& val;      // May be empty.
  Index images_to_score = 0;  // After the run. A time limit leaves room for them.
};

/// A run's result is the last weights that were no worse on `val` than the best, within the standard error: picking
/// the very best would pick noise over a finished schedule.
///
/// `step` and `state` throw a std::range_error that says why if the run has diverged.
class Trainer {
 public:
  /// The model and the images must outlive it. `recipe.seconds` counts from here.
  Trainer(const Model&, const TrainingData&, Recipe, const DevicePtr&);

  const Ranks& ranks() const { return *recipe_.ranks; }
  bool finished() const { return state_.fraction >= 1; }
  /// Trains on one batch, and validates if an epoch ends with it.
  void step(Observer&);

  const std::vector<EpochRecord>& epochs() const { return state_.epochs; }

  RunState state() const;
  /// Goes on from there, to the same bits as a run that was never stopped. Throws an InputError if the state is of
  /// other images or another network. A finished run needs no `present`.
  void resume(RunState);

  /// Gives the model the result so far for the time of a call.
  void with_result(const std::function<void()>&);
  /// Gives it the result for good.
  void keep_result();

 private:
  std::uint64_t digest_of_data() const;
  double seconds() const { return earlier_seconds_ + clock_.seconds(); }
  double fraction(double steps_ahead) const;
  double own_fraction(double steps_ahead) const;
  void feed(Index step);
  void learn(Progress&);
  void end_epoch(const Progress&, Index steps, Observer&);
  bool offer(const std::optional<Scores>& val);

  Stopwatch clock_;
  double earlier_seconds_ = 0;  // Before it was resumed.
  const Model& model_;
  DevicePtr device_;
  TrainingData data_;
  Recipe recipe_;
  Batcher batcher_;
  TrainingStep step_;
  Index fed_ = -1;  // The step whose batch it has.
  Predictor predictor_;
  RunState state_;  // Without `present`, which is in the parameters.
};

/// Steps to the end, and calls `save` on the way as often as that is cheap. If `should_stop` says so between two steps,
/// it saves and returns false. Only the first rank saves.
bool train_and_save(Trainer&, Observer&, const std::function<bool()>& should_stop, const std::function<void()>& save);

/// Runs a trainer to its end, and leaves the model with the result.
void train(const Model&, const TrainingData&, const Recipe&, const DevicePtr&, Observer&);

}  // namespace shohin
