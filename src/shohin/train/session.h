// From a dataset and a user's wishes to a trained, saved and scored model.
#pragma once

#include "shohin/report/html.h"
#include "shohin/train/evaluation.h"
#include "shohin/train/run_folder.h"
#include "shohin/train/trainer.h"

namespace shohin {

struct TrainRequest {
  std::string data;
  std::string tasks;                 // As in DataOptions.
  bool keeps_tasks = false;          // Without `tasks`, it then wants the trained model's, and not all of the data's.
  std::optional<std::string> group;  // As in Cut.
  std::optional<double> val_fraction;
  std::optional<Index> limit;  // Of training images.
  CacheOptions cache;          // Its memory is for all splits together.
  Wishes wishes;
  Normalisation normalisation;  // If empty, the training images' own.
  RanksPtr ranks = alone();
  bool resumes = false;  // Then the budget was met before, and a noisy measurement must not say otherwise.
};

/// A run with its images decoded and every choice made.
class Session {
 public:
  /// A time limit counts from here. Throws a BudgetError if the network exceeds the budget.
  Session(const TrainRequest&, DevicePtr);

  const Dataset& dataset() const { return dataset_; }  // Without the pixels that an archive gave its samples.
  const ImageCache& images(Split split) const { return images_[split]; }
  const Model& model() const { return model_; }
  /// As opposed to having new heads.
  bool model_knows_tasks() const { return model_knows_tasks_; }
  const Recipe& recipe() const { return recipe_; }
  /// The same with this share of its steps, if it counts epochs.
  Recipe shortened_recipe(double share) const;
  const DevicePtr& device() const { return device_; }
  const Ranks& ranks() const { return *recipe_.ranks; }
  /// For people: the data, the network, the recipe and the device, each under a name.
  std::vector<std::pair<std::string, std::string>> description() const;
  /// On the most independent split there is.
  Evaluation evaluate(const Model&) const;

  /// Counts the time of a search's earlier sittings towards the limit.
  void count_earlier(double seconds) { earlier_seconds_ = seconds; }
  double seconds() const { return earlier_seconds_ + clock_.seconds(); }
  /// In place of what `description` says of the network.
  void describe_network_as(std::string text) { network_text_ = std::move(text); }
  /// Puts what a search found in place of the model's network, with what the report should say of that.
  void use_network(Graph, Html report);

  /// `change` is called after each step, with the share of the run that is done. Only weights from `settled` on may be
  /// the result.
  void change_while_training(std::function<void(double share)> change, double settled);

  /// Trains from the folder's checkpoint, if it has one, and keeps the folder up to date. Scores the result on the most
  /// independent split there is. If `should_stop` says so between two steps, it saves and returns nothing.
  /// Ranks but the first only help to train, and get empty scores.
  std::optional<Evaluation> run(RunFolder&, Observer&, const std::function<bool()>& should_stop);

 private:
  void cache_images(CacheOptions);
  void require_agreement() const;
  void save(Trainer&, const RunFolder&);
  void write_report(const RunFolder&, const Trainer&, const std::string& outcome, const Evaluation* = nullptr) const;

  Stopwatch clock_;
  double earlier_seconds_ = 0;
  DevicePtr device_;
  Dataset dataset_;
  Model model_;
  std::vector<ImageCache> images_;
  Recipe recipe_;
  std::string fit_;  // What the network takes of the board, if a limit asks.
  std::string network_text_;
  bool model_knows_tasks_ = false;
  Html search_report_;
};

}  // namespace shohin
