// The one training loop.
#pragma once

#include "shohin/train/recipe.h"
#include "shohin/train/scores.h"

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
  /// `val` is empty if the epoch was not validated. `kept`: the model holds the run's result so far.
  virtual void on_epoch(const Progress&, const std::optional<Scores>& /*val*/, bool /*kept*/) {}
};

struct TrainingData {
  const ImageCache& train;
  const ImageCache& val;      // May be empty.
  Index images_to_score = 0;  // After the run. A time limit leaves room for them.
};

/// Trains the model's first task, and leaves the model with the last weights that were no worse on `val` than the best,
/// within the standard error: picking the very best would pick noise over a finished schedule.
/// `recipe.seconds` counts from this call. Throws if the loss stops being finite.
void train(const Model&, const TrainingData&, const Recipe&, const DevicePtr&, Observer&);

}  // namespace shohin
