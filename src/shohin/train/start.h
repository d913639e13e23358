// The model that a run starts from: a new network, one with pretrained weights, or a trained model.
#pragma once

#include "shohin/nn/checkpoint.h"
#include "shohin/train/model_source.h"
#include "shohin/train/recipe.h"

namespace shohin {

class Start {
 public:
  /// Reads the files that the wishes name, so that a mistake in them is found before the data is read.
  Start(const Wishes&, const Normalisation& given);

  /// The cut that a trained model was validated on, or the usual one.
  const Cut& cut() const { return model_.cut; }
  /// Those of a trained model.
  const std::vector<Task>& tasks() const { return model_.tasks; }

  /// Gives the model its size and heads for the data's tasks. Unless it is pretrained, its normalisation stays empty.
  Model finish(const Circumstances&);

  /// After `finish`: whether the model already knew the tasks.
  bool keeps_heads() const { return keeps_heads_; }
  /// After `finish`: adds what a recipe must know of the network.
  void describe_network(Circumstances&) const;

 private:
  bool select_known(const std::vector<Task>&);
  void build_from_zoo(const std::vector<Task>&);
  Model within_budget(const Circumstances&) const;
  ImageSize tuning_size(const Circumstances&, Index macs) const;
  void adapt_trained(const Circumstances&);

  Wishes wishes_;
  std::optional<ModelSource> trained_;
  std::optional<Checkpoint> checkpoint_;
  bool names_its_classes_ = false, keeps_heads_ = false;
  Model model_;
  Parameters new_head_;
};

}  // namespace shohin
