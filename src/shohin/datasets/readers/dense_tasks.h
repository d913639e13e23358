// Makes files that label each pixel into a task: finds a mask's classes, or the channels of a map of values.
#pragma once

#include "shohin/datasets/folder.h"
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

/// Whether this is a name that any kind of mask may have, such as "labels" or "gt".
bool is_plain_mask_name(std::string_view);
/// What the files of a folder or a column of this name are for, if the name tells.
std::optional<Task::Kind> dense_kind_named(std::string_view);

/// The lines of the folder's classes.txt, or of a file with a name like that. Empty if it has none.
std::vector<std::string> listed_classes(const Folder&, Problems&);

/// Adds those of the tasks that are wanted, as the kind that is wanted, after the dataset's own. Reads all masks.
void add_dense_tasks(Dataset&, std::vector<DenseFiles>, const Wanted&);

}  // namespace shohin
