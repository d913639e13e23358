// Everything that decides how a network is trained, and the choice of whatever the user leaves open.
#pragma once

#include <algorithm>
#include <optional>

#include "shohin/core/graph.h"
#include "shohin/datasets/augmentation.h"
#include "shohin/datasets/image_cache.h"
#include "shohin/nn/detection/loss.h"
#include "shohin/optim/optimizer.h"
#include "shohin/optim/rate_schedule.h"
#include "shohin/train/budget.h"
#include "shohin/train/ranks.h"

namespace shohin {

inline constexpr std::array kOptimizerNames{"sgd", "adam", "adamw"};  // In the order of their enum.

struct Recipe {
  Index epochs = 0;
  Index steps = 0;     // If positive, it stands for the epochs.
  double seconds = 0;  // Loading and scoring included. If there are epochs or steps too, whichever is less holds.
  Index batch = 64;
  OptimizerOptions optimizer;
  RateSchedule schedule;
  float label_smoothing = 0;
  LossGains loss_gains = kPublishedGains;
  float average_decay = 0;  // If positive, the model is the moving average of the weights.
  float drop_path = 0;      // In a cell network, the chance that an edge is dropped. It climbs from 0 to this.
  float auxiliary = 0;      // The weight of the loss of a second head, two blocks into a cell network.
  Augmentation augmentation;
  std::uint64_t seed = 0;
  std::function<void(double share)>
      after_step;            // May change weights and masks. It gets the share of the run that is done.
  double settled = 0;        // Weights from before this share are never the result.
  RanksPtr ranks = alone();  // That share each batch.

  Index batch_of_a_rank() const { return (batch + ranks->size() - 1) / ranks->size(); }
};

/// What the user asked for. A value that is given always wins.
struct Wishes {
  std::optional<std::string> model, weights;
  std::optional<ImageSize> size;
  std::optional<Index> epochs, batch;
  std::optional<double> seconds, warmup;
  std::optional<OptimizerOptions::Method> optimizer;
  std::optional<RateSchedule::Decay> decay;
  std::optional<float> rate, momentum, weight_decay, clip_norm, label_smoothing, average_decay, drop_path, auxiliary;
  std::optional<LossGains> loss_gains;
  std::optional<float> nms_overlap;
  std::optional<bool> decay_vectors, nms_by_class;
  std::optional<Augmentation> augmentation;
  Budget budget;
  double growth_per_task = 0;  // A chosen network leaves this share of itself in the budget for each further task.
  double trainings = 1;        // That share the time, in a search.
  std::uint64_t seed = 0;
};

/// What the choices depend on.
struct Circumstances {
  Index images;  // For training.
  ImageSurvey survey;
  bool may_flip;
  double macs_per_second;  // The device's. It matters only under a time limit.
  Parameters new_head;     // Of a pretrained network.
  bool has_batch_norm = true;
  bool has_cells = false;
  double weight_scale = 0;  // The root mean square of its kernels and matrices.
  std::vector<Task> tasks = {Task()};

  bool has_boxes() const { return std::ranges::any_of(tasks, &Task::has_boxes); }
  bool is_dense() const { return std::ranges::any_of(tasks, &Task::is_dense); }
};

/// The multiply-adds of one image that leave time for as many epochs as are useful.
double affordable_macs(const Wishes&, const Circumstances&);
/// For a network that was pretrained on images of the size `own`, where it takes `macs`.
ImageSize choose_tuning_size(const Wishes&, const Circumstances&, ImageSize own, Index macs);
/// Gives every layer among a network's heads the rate that the recipe has for a new head, if it has one.
void extend_head_rate(Recipe&, const Graph&);
/// `macs` are those of the network on one image.
Recipe choose_recipe(const Wishes&, const Circumstances&, ImageSize, Index macs);

}  // namespace shohin
