// A network together with all that is needed to use it on images.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/preprocessing.h"

namespace shohin {

/// What one of a network's outputs means: a logit for each class.
struct Task {
  std::string name = "class";
  std::vector<std::string> classes;
};

struct Model {
  std::string architecture;  // For people: the zoo name that it was built from.
  Graph network;             // From one input, [batch, channels, height, width], to one output per task.
  Preprocessing preprocessing;
  std::vector<Task> tasks;
  /// The share that training cut off for validation, where the data had none. Later commands make the same cut.
  double val_fraction = 0.1;

  /// Throws an InputError unless the network takes the preprocessed images and has the tasks' outputs.
  void check() const;
};

}  // namespace shohin
