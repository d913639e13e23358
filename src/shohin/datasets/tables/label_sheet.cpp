#include "shohin/datasets/tables/label_sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "shohin/datasets/folder.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

std::optional<bool> truth_of(std::string_view cell) {
  const std::optional<double> number = to_number(cell);
  if (number) return *number == 1 || *number == 0 || *number == -1 ? std::optional(*number == 1) : std::nullopt;
  if (has_word(cell, "yes y true x")) return true;
  return cell.empty() || has_word(cell, "no n false") ? std::optional(false) : std::nullopt;
}

}  // namespace

Column& LabelSheet::column(std::string_view name, std::optional<Task::Kind> kind) {
  Column*& column = by_name_[lower_case(name)];
  if (!column) column = &columns_.emplace_back(std::string(name), kind);
  return *column;
}

Index LabelSheet::add_row(std::string image, Place place, std::optional<Split> split) {
  images_.push_back(std::move(image));
  places_.push_back(std::move(place));
  splits_.push_back(split);
  return std::ssize(images_) - 1;
}

void LabelSheet::split_by_folders(const std::filesystem::path& root) {
  if (splits_.empty() || splits_[0]) return;
  std::vector<std::optional<Split>> splits;
  for (const std::string& image : images_) {
    if (!splits.emplace_back(split_along(folder_of(image), root))) return;
  }
  if (std::ranges::count(splits, splits[0]) < std::ssize(splits)) splits_ = std::move(splits);
}

Dataset LabelSheet::into_dataset(std::string format, const std::string& source, const Wanted& wanted) && {
  if (images_.empty()) {
    problems.throw_errors();
    const std::vector<Problem> causes = problems.abridged(1);
    throw InputError("{}: no row has an image that is there{}", source,
                     causes.empty() ? "" : "\n  " + causes.back().to_string());
  }
  Column* group = wanted.group.empty()        ? nullptr
                  : wanted.group_is_inherited ? find(wanted.group)
                                              : &require(wanted.group, source);
  if (group) group->why_ignored = "it is the --group";
  for (Column& column : columns_) {
    if (!column.kind) column.infer();
  }
  auto [tasks, dense_tasks] = chosen_tasks(source, wanted);
  const std::vector<Index> stratum = strata(group);

  Dataset dataset{.format = std::move(format), .is_split = splits_[0].has_value()};
  dataset.cut.group = group ? wanted.group : "";
  for (const LabelledRows& rows : tasks) dataset.tasks.push_back(rows.task);
  dataset.splits[kTrain].reserve(images_.size());
  for (Index row = 0; row < std::ssize(images_); ++row) {
    Sample sample{.file = std::move(images_[row]), .stratum = stratum[row]};
    for (const LabelledRows& rows : tasks) sample.labels.push_back(rows.labels[row]);
    if (group) sample.group = lower_case(group->cell(row));
    dataset.splits[splits_[row].value_or(kTrain)].push_back(std::move(sample));
  }
  dataset.problems = std::move(problems);
  add_dense_tasks(dataset, std::move(dense_tasks), {.threads = wanted.threads});
  return dataset;
}

Column* LabelSheet::find(std::string_view name) {
  const auto found = by_name_.find(lower_case(name));
  return found == by_name_.end() ? nullptr : found->second;
}

Column& LabelSheet::require(std::string_view name, const std::string& source) {
  if (Column* column = find(name)) return *column;
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(column.name);
  throw InputError("{}: it has no column '{}', only {}", source, name, fmt::join(names, ", "));
}

LabelSheet::Tasks LabelSheet::chosen_tasks(const std::string& source, const Wanted& wanted) {
  std::vector<const Column*> usual;
  std::vector<std::string> ignored;
  for (const Column& column : columns_) {
    if (column.why_ignored.empty()) usual.push_back(&column);
    if (!column.why_ignored.empty()) ignored.push_back(fmt::format("'{}' ({})", column.name, column.why_ignored));
  }
  Tasks tasks;
  if (wanted.tasks.empty()) {
    if (!ignored.empty()) problems.note({source}, "ignored, unless --tasks names them: {}", fmt::join(ignored, ", "));
    if (usual.empty()) {
      throw InputError("{}: no column looks like a task; name one with --tasks. Ignored: {}", source,
                       fmt::join(ignored, ", "));
    }
    for (const Column* column : usual) add_task(tasks, *column, {});
  }
  for (const TaskChoice& choice : wanted.tasks) {
    const bool renamed = wanted.by_model && !find(choice.name);
    const bool can_merge = std::ranges::all_of(choice.merged, [&](const std::string& name) { return find(name); });
    if (!choice.merged.empty() && (!wanted.by_model || (renamed && can_merge))) {
      tasks.of_images.push_back(merge(choice, source));
    } else if (renamed && wanted.tasks.size() == 1 && usual.size() == 1) {
      add_task(tasks, *usual[0], choice.kind);
    } else {
      add_task(tasks, require(choice.name, source), choice.kind);
    }
  }
  return tasks;
}

void LabelSheet::add_task(Tasks& tasks, const Column& column, std::optional<Task::Kind> chosen) {
  const Task::Kind kind = chosen.value_or(*column.kind);
  if (finder && Task{.kind = kind}.is_dense()) {
    tasks.of_pixels.push_back(files_of(column, kind));
  } else if (kind == Task::Kind::regression) {
    tasks.of_images.push_back(column.as_numbers(places_, problems));
  } else {
    tasks.of_images.push_back(column.as_classes(places_, problems));
  }
}

DenseFiles LabelSheet::files_of(const Column& column, Task::Kind kind) {
  DenseFiles files{column.name, kind};
  const std::string if_absent = fmt::format("'{}' is taken as unknown", column.name);
  for (const Split split : {kTrain, kVal, kTest}) {
    for (Index row = 0; row < std::ssize(places_); ++row) {
      if (splits_[row].value_or(kTrain) != split) continue;
      std::string& path = files.paths.emplace_back();
      if (!column.is_unknown(row))
        path = finder->take(column.cell(row), places_[row], splits_[row], problems, if_absent);
      if (path != images_[row]) continue;
      problems.error(places_[row], "'{}' in '{}' is the row's own image; give more of the label's path",
                     column.cell(row), column.name);
      path.clear();
    }
  }
  if (std::ranges::all_of(files.paths, &std::string::empty))
    problems.error({places_[0].file}, "'{}' is for {}, but names no label that is in {} or below it", column.name,
                   Task{.kind = kind}.kind_name(), finder->root().string());
  // Of several columns of masks, nothing tells which one a list of classes is for.
  if (column.kind == Task::Kind::segmentation && std::ranges::count(columns_, column.kind, &Column::kind) == 1)
    files.classes = listed_classes(Folder(finder->root()), problems);
  return files;
}

LabelledRows LabelSheet::merge(const TaskChoice& choice, const std::string& source) {
  LabelledRows merged{{.name = choice.name}, std::vector<float>(places_.size())};
  std::vector<int> votes(places_.size());
  for (const std::string& name : choice.merged) {
    const Column& column = require(name, source);
    for (Index row = 0; row < std::ssize(places_); ++row) {
      const std::optional<bool> truth = truth_of(column.cell(row));
      if (!truth) problems.error(places_[row], "'{}' in '{}' is neither yes nor no", column.cell(row), name);
      if (truth == true) ++votes[row], merged.labels[row] = static_cast<float>(merged.task.classes.size());
    }
    merged.task.classes.push_back(column.name);
  }
  for (std::size_t row = 0; row < votes.size(); ++row) {
    if (votes[row] != 1) merged.labels[row] = kUnknown;
  }
  if (const Index unclear = std::ssize(votes) - std::ranges::count(votes, 1))
    problems.note({source}, "'{}' is unknown in {} row(s), which have none or several of its classes", choice.name,
                  unclear);
  return merged;
}

/// Divides the rows by each column of classes in turn, the one with the rarest class first. After that one, a part is
/// set apart only if it is large enough to be cut in proportion.
std::vector<Index> LabelSheet::strata(const Column* group) const {
  constexpr Index kEnough = 20;
  std::multimap<Index, const Column*> by_rarest;
  for (const Column& column : columns_) {
    if (column.kind == Task::Kind::classification && column.why_ignored.empty())
      by_rarest.emplace(column.rarest_count(), &column);
  }
  std::set<std::string_view> groups;
  for (Index row = 0; group && row < std::ssize(places_); ++row) groups.insert(group->cell(row));
  const Index rows_in_group = group ? std::ssize(places_) / std::ssize(groups) : 1;

  std::vector<Index> strata(places_.size());
  for (Index least = 1; const auto& [count, column] : by_rarest) {
    Problems unheard;
    const std::vector<float> labels = column->as_classes(places_, unheard).labels;
    using Part = std::pair<Index, float>;
    const auto part_of = [&](std::size_t row) { return Part{strata[row], is_known(labels[row]) ? labels[row] : -1}; };
    std::map<Part, Index> sizes;
    for (std::size_t row = 0; row < labels.size(); ++row) ++sizes[part_of(row)];
    std::map<Part, Index> numbers;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const Part part = sizes[part_of(row)] >= least ? part_of(row) : Part{strata[row], -1};
      strata[row] = numbers.try_emplace(part, numbers.size()).first->second;
    }
    least = kEnough * rows_in_group;
  }
  return strata;
}

}  // namespace shohin
