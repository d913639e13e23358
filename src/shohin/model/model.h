// A network together with all that is needed to use it on images.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/preprocessing.h"
#include "shohin/model/task.h"

namespace shohin {

struct Model {
  std::string architecture;  // For people: the zoo name that it was built from.
  Graph network;             // From one input, [batch, channels, height, width], to one output per task.
  Preprocessing preprocessing;
  std::vector<Task> tasks;
  Cut cut;  // Of the data that it was trained on. Later commands make the same one.

  /// The network, recorded on one image of the preprocessing's size.
  Graph on_one_image() const;

  /// Throws an InputError unless the network takes the preprocessed images and has the tasks' outputs.
  void check() const;
  /// Throws an InputError if a task is a raw tensor.
  void require_answers() const;
};

/// With the network in the form that runs fastest: see merge_branches.h.
Model for_inference(Model);

/// How many values a network gives for a task, for each image or each pixel. A regression's are in its label's unit.
inline Index outputs_for(const Task& task) { return task.has_classes() ? std::ssize(task.classes) : task.channels; }

}  // namespace shohin
