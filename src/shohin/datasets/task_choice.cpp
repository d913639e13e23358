#include "shohin/datasets/task_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

std::optional<Task::Kind> kind_named(std::string_view word) {
  std::string name = lower_case(word);
  std::ranges::replace(name, '-', '_');
  const auto* found = std::ranges::find(Task::kKindNames, name);
  if (found == Task::kKindNames.end() || name == "tensor") return std::nullopt;
  return static_cast<Task::Kind>(found - Task::kKindNames.begin());
}

TaskChoice parse_choice(std::string_view text) {
  TaskChoice choice;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    choice.kind = kind_named(trimmed(text.substr(colon + 1)));
    if (!choice.kind) {
      throw InputError("--tasks: '{}' is not classification, regression, dense_regression, segmentation or detection",
                       text.substr(colon + 1));
    }
    text = text.substr(0, colon);
  }
  const std::size_t equals = text.find('=');
  choice.name = trimmed(text.substr(0, equals));
  if (choice.name.empty()) throw InputError("--tasks: a task has no name");
  if (equals == std::string_view::npos) return choice;
  for (const std::string_view column : parts_of(text.substr(equals + 1), "+")) choice.merged.emplace_back(column);
  if (choice.merged.size() < 2 || choice.kind.value_or(Task::Kind::classification) != Task::Kind::classification)
    throw InputError("--tasks: '{}' must merge two or more columns into classes, as in hair=Black+Blond", text);
  return choice;
}

std::size_t position_of(const TaskChoice& choice, const std::vector<Task>& tasks, bool any_name) {
  const auto task = std::ranges::find_if(
      tasks, [&](const Task& t) { return any_name || lower_case(t.name) == lower_case(choice.name); });
  if (task == tasks.end()) {
    std::vector<std::string> names;
    for (const Task& t : tasks) names.push_back(t.name);
    throw InputError("the data has no task '{}', only {}", choice.name, fmt::join(names, ", "));
  }
  if (choice.kind.value_or(task->kind) != task->kind) {
    throw InputError("the data's '{}' is for {}, not for {}", task->name, task->kind_name(),
                     Task{.kind = *choice.kind}.kind_name());
  }
  return task - tasks.begin();
}

template <class T>
void pick(std::vector<T>& items, const std::vector<std::size_t>& positions) {
  if (items.empty()) return;
  std::vector<T> picked;
  for (const std::size_t i : positions) picked.push_back(std::move(items[i]));
  items = std::move(picked);
}

}  // namespace

const TaskChoice* Wanted::find(std::string_view name) const {
  const auto found = std::ranges::find(tasks, lower_case(name), [](const auto& c) { return lower_case(c.name); });
  return found == tasks.end() ? nullptr : &*found;
}

std::vector<TaskChoice> parse_task_choices(std::string_view text) {
  Wanted wanted;
  if (text.empty()) return {};
  for (const std::string_view part : parts_of(text, ",")) {
    TaskChoice choice = parse_choice(part);
    if (wanted.find(choice.name)) throw InputError("--tasks names '{}' twice", choice.name);
    wanted.tasks.push_back(std::move(choice));
  }
  return wanted.tasks;
}

void keep_tasks(Dataset& dataset, const Wanted& wanted) {
  if (wanted.tasks.empty()) return;
  const bool any_name = wanted.by_model && wanted.tasks.size() == 1 && dataset.tasks.size() == 1;
  std::vector<std::size_t> positions;
  for (const TaskChoice& choice : wanted.tasks) positions.push_back(position_of(choice, dataset.tasks, any_name));
  pick(dataset.tasks, positions);
  for (Samples& samples : dataset.splits) {
    for (Sample& sample : samples) pick(sample.labels, positions), pick(sample.maps, positions);
  }
}

}  // namespace shohin
