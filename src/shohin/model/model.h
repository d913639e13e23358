// A network together with all that is needed to use it on images.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/preprocessing.h"

namespace shohin {

/// What one of a network's outputs means.
struct Task {
  enum class Kind : std::uint8_t {
    classification,  // A logit for each class.
    tensor,          // Raw values of any shape. It has no classes.
  };

  std::string name = "class";
  std::vector<std::string> classes;
  Kind kind = Kind::classification;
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
  /// Throws an InputError unless every task is a classification.
  void require_classes() const;
};

}  // namespace shohin
