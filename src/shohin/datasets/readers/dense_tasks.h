// Makes files that label each pixel into a task: finds a mask's classes, or the channels of a map of values.
#pragma once

#include "shohin/datasets/task_choice.h"

namespace shohin {

/// The files of one dense task.
struct DenseFiles {
  std::string name;
  Task::Kind kind = Task::Kind::segmentation;
  std::vector<std::string> paths;    // For each sample, through all splits in order. Empty where it has none.
  std::vector<std::string> classes;  // The names of the values 0, 1 and so on, if they are known.
  std::optional<std::uint16_t> invalid;
};

/// Adds those of the tasks that are wanted, as the kind that is wanted. Reads all masks.
void add_dense_tasks(Dataset&, std::vector<DenseFiles>, const Wanted&);

}  // namespace shohin
