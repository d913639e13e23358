// Which of a dataset's tasks are wanted, by a user or by a trained model.
#pragma once

#include <optional>

#include "shohin/datasets/dataset.h"

namespace shohin {

struct TaskChoice {
  std::string name;
  std::optional<Task::Kind> kind;
  /// Yes-or-no columns that become the classes of one task. A model offers its classes, in case they were made so.
  std::vector<std::string> merged;
};

/// What a reader is asked for.
struct Wanted {
  std::vector<TaskChoice> tasks;  // If empty, all that look like tasks.
  std::string group;
  bool group_is_inherited = false;  // Its column may then be missing.
  bool by_model = false;            // A lone task then matches a lone task of any name.
  int threads = 1;

  /// The choice that has this name, in any letter case, or null.
  const TaskChoice* find(std::string_view name) const;
};

/// Reads "age:regression,gender,hair=Black_Hair+Blond_Hair".
std::vector<TaskChoice> parse_task_choices(std::string_view);

/// Keeps the wanted tasks, in the wanted order. Throws an InputError if one is missing or of another kind.
void keep_tasks(Dataset&, const Wanted&);

}  // namespace shohin
