// Images with named columns of labels. Every format that has such columns is read into one, and made into tasks here.
#pragma once

#include <deque>
#include <filesystem>

#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/dense_tasks.h"
#include "shohin/datasets/tables/column.h"
#include "shohin/datasets/task_choice.h"

namespace shohin {

class LabelSheet {
 public:
  Problems problems;
  ImageFinder* finder = nullptr;  // Of masks and maps, in a format whose cells may name them.

  /// The column of this name, in any letter case. It is added if it is new.
  Column& column(std::string_view name, std::optional<Task::Kind> = {});

  /// Returns the row's number. The split is given for all rows or for none.
  Index add_row(std::string image, Place, std::optional<Split>);

  /// If no splits are given, and all images lie in folders of two or more, takes those.
  void split_by_folders(const std::filesystem::path& root);

  /// `source` is the file or folder that was read, for messages.
  Dataset into_dataset(std::string format, const std::string& source, const Wanted&) &&;

 private:
  struct Tasks {
    std::vector<LabelledRows> of_images;
    std::vector<DenseFiles> of_pixels;
  };

  Column* find(std::string_view name);
  Column& require(std::string_view name, const std::string& source);
  Tasks chosen_tasks(const std::string& source, const Wanted&);
  void add_task(Tasks&, const Column&, std::optional<Task::Kind>);
  DenseFiles files_of(const Column&, Task::Kind);
  LabelledRows merge(const TaskChoice&, const std::string& source);
  std::vector<Index> strata(const Column* group) const;

  std::deque<Column> columns_;
  std::unordered_map<std::string, Column*> by_name_;
  std::vector<std::string> images_;
  std::vector<Place> places_;
  std::vector<std::optional<Split>> splits_;
};

}  // namespace shohin
