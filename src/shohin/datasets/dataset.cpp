#include "shohin/datasets/dataset.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/readers.h"
#include "shohin/datasets/splits.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

Dataset read_folder(const fs::path& given) {
  if (fs::is_regular_file(given))
    throw InputError("{}: it is a file; give the folder that holds the dataset", given.string());
  // An unpacked archive often wraps the data in a folder or two.
  constexpr int kMostWrappers = 3;
  Folder folder(given);
  for (int depth = 0; depth <= kMostWrappers; ++depth) {
    for (const auto read : {read_idx, read_cifar, read_class_folders}) {
      if (auto dataset = read(folder)) return std::move(*dataset);
    }
    if (folder.folders.size() != 1) break;
    folder = Folder(folder.folders[0]);
  }
  throw InputError(
      "{}: no dataset found. Expected a folder of images for each of two or more classes (perhaps under "
      "train/, val/ and test/), CIFAR's .bin files, or IDX files",
      given.string());
}

Dataset read(const std::string& location) {
  if (location == "builtin:digits") return builtin_digits();
  if (location.starts_with("builtin:"))
    throw InputError("there is no {}; the built-in set is builtin:digits", location);
  return read_folder(location);
}

}  // namespace

std::vector<std::string> numbered_classes(Index count) {
  std::vector<std::string> names;
  for (Index i = 0; i < count; ++i) names.push_back(std::to_string(i));
  return names;
}

Dataset open_dataset(const std::string& location, const DataOptions& options) {
  Dataset dataset = read(location);
  if (!options.tasks.empty() || !options.cut.group.empty())
    throw InputError("{}: it has no columns to choose tasks or groups from", location);
  dataset.cut = options.cut;
  cut_missing_splits(dataset, options.threads);
  return dataset;
}

Dataset open_dataset(const std::string& location, const std::vector<Task>& tasks, const Cut& cut, int threads) {
  Dataset dataset = open_dataset(location, {.cut = cut, .threads = threads});
  if (tasks.size() != 1 || tasks[0].kind != Task::Kind::classification)
    throw InputError("{}: its labels are not those of the model's tasks", location);
  relabel(dataset, 0, tasks[0].classes);
  dataset.tasks = tasks;
  return dataset;
}

void relabel(Dataset& dataset, std::size_t task, const std::vector<std::string>& classes) {
  std::vector<std::string>& names = dataset.tasks[task].classes;
  std::vector<Index> numbers;
  for (const std::string& name : names) numbers.push_back(std::ranges::find(classes, name) - classes.begin());
  for (Samples& samples : dataset.splits) {
    for (Sample& sample : samples) {
      const auto label = static_cast<Index>(sample.labels[task]);
      if (numbers[label] == std::ssize(classes)) {
        throw InputError("the data has a class '{}', which is not among the model's {} classes", names[label],
                         classes.size());
      }
      sample.labels[task] = static_cast<float>(numbers[label]);
    }
  }
  names = classes;
}

}  // namespace shohin
