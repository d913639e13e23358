// From a dataset and a user's wishes to a trained, saved and scored model.
#pragma once

#include "shohin/train/evaluation.h"
#include "shohin/train/run_folder.h"
#include "shohin/train/trainer.h"

namespace shohin {

struct TrainRequest {
  std::string data;
  std::string tasks;                 // As in DataOptions.
  std::optional<std::string> group;  // As in Cut.
  std::optional<double> val_fraction;
  std::optional<Index> limit;  // Of training images.
  CacheOptions cache;          // Its memory is for all splits together.
  Wishes wishes;
  Normalisation normalisation;  // If empty, the training images' own.
};

/// A run with its images decoded and every choice made.
class Session {
 public:
  /// A time limit counts from here.
  Session(const TrainRequest&, DevicePtr);

  const Dataset& dataset() const { return dataset_; }  // Without the pixels that an archive gave its samples.
  const ImageCache& images(Split split) const { return images_[split]; }
  const Model& model() const { return model_; }
  const Recipe& recipe() const { return recipe_; }
  /// For people: the data, the network, the recipe and the device, each under a name.
  std::vector<std::pair<std::string, std::string>> description() const;

  /// Trains from the folder's checkpoint, if it has one, and keeps the folder up to date. Scores the result on the most
  /// independent split there is. If `should_stop` says so between two steps, it saves and returns nothing.
  std::optional<Evaluation> run(RunFolder&, Observer&, const std::function<bool()>& should_stop);

 private:
  void cache_images(CacheOptions);
  bool train_and_save(Trainer&, const RunFolder&, Observer&, const std::function<bool()>& should_stop) const;
  void save(Trainer&, const RunFolder&) const;
  void write_report(const RunFolder&, const Trainer&, const std::string& outcome, const Evaluation* = nullptr) const;

  Stopwatch clock_;
  DevicePtr device_;
  Dataset dataset_;
  Model model_;
  std::vector<ImageCache> images_;
  Recipe recipe_;
};

}  // namespace shohin
