// From a dataset and a user's wishes to a trained, saved and scored model.
#pragma once

#include "shohin/train/run_folder.h"
#include "shohin/train/stopwatch.h"

namespace shohin {

struct TrainRequest {
  std::string data;
  int threads = available_cores();  // For reading it.
  std::optional<double> val_fraction;
  std::optional<Index> limit;  // Of training images.
  Wishes wishes;
  Normalisation normalisation;  // If empty, the training images' own.
};

struct Evaluation {
  std::string split;
  Scores scores;
};

/// A run with its data in memory and every choice made.
class Session {
 public:
  /// A time limit counts from here.
  Session(const TrainRequest&, DevicePtr);

  const Dataset& dataset() const { return dataset_; }  // Without its samples, which are in the caches.
  const ImageCache& images(Split split) const { return images_[split]; }
  const Model& model() const { return model_; }
  const Recipe& recipe() const { return recipe_; }

  /// Trains, keeps the folder up to date, and scores the result on the most independent split there is.
  Evaluation run(RunFolder&, Observer&);

 private:
  Stopwatch clock_;
  DevicePtr device_;
  Dataset dataset_;
  Model model_;
  std::vector<ImageCache> images_;
  Recipe recipe_;
};

inline constexpr std::string_view kAllSplits = "all";

/// Scores a model on the split of this name, on kAllSplits or, if the name is empty, on the most independent split
/// there is.
Evaluation evaluate(const Model&, Dataset, std::string split, const DevicePtr&, int threads);

}  // namespace shohin
