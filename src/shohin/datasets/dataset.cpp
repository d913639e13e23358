#include "shohin/datasets/dataset.h"

#include <algorithm>
#include <unordered_map>

#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/splits.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWorkbooks = "xlsx xlsm xls ods numbers";

/// A layout that others can be mistaken for comes after them.
constexpr Reader* kReaders[] = {read_idx, read_cifar,     read_celeba,       read_mtfl, read_yolo,   read_coco,
                                read_voc, read_taskonomy, read_mask_folders, read_csv,  read_utkface};

Dataset read_list(const fs::path& file, const Wanted& wanted) {
  const std::string& name = file.native();
  if (has_extension(name, "csv tsv txt")) return read_csv_file(file, wanted);
  if (has_extension(name, "yaml yml")) return read_yolo_file(file, wanted);
  if (has_extension(name, "json")) return read_coco_file(file, wanted);
  if (has_extension(name, kWorkbooks))
    throw InputError("{}: it is a spreadsheet's own {} file; save it as CSV", name, file.extension().string());
  throw InputError("{}: it is not a .csv, .tsv, .yaml or .json file; give the folder that holds the dataset", name);
}

std::optional<Dataset> read_any_layout(const Folder& folder, const Wanted& wanted) {
  for (Reader* read : kReaders) {
    if (auto dataset = read(folder, wanted)) return dataset;
  }
  // Nearly anything looks like class folders. Beside a table, one folder of images is not meant as the only class.
  std::optional<Dataset> dataset = read_class_folders(folder, wanted);
  for (const fs::path& file : folder.files) {
    if (!has_extension(file.native(), "csv tsv") && !has_extension(file.native(), kWorkbooks)) continue;
    if (dataset ? dataset->tasks[0].classes.size() == 1 : folder.folders.empty()) return read_list(file, wanted);
    if (dataset) dataset->problems.note({file}, "not used: it is not a CSV of images and their labels");
  }
  return dataset;
}

Dataset read_folder(const fs::path& given, const Wanted& wanted) {
  // An unpacked archive often wraps the data in a folder or two.
  constexpr int kMostWrappers = 3;
  Folder folder(given);
  for (int depth = 0; depth <= kMostWrappers; ++depth) {
    if (auto dataset = read_any_layout(folder, wanted)) return std::move(*dataset);
    if (folder.folders.size() != 1) break;
    folder = Folder(folder.folders[0]);
  }
  throw InputError(
      "{}: no dataset found. Expected a folder of images for each class, a CSV that names images, images/ beside "
      "masks/, or YOLO, COCO, Pascal VOC, UTKFace, MTFL, CelebA, Taskonomy, CIFAR or IDX files",
      given.string());
}

Dataset read_location(const std::string& location, const Wanted& wanted) {
  if (location.starts_with("builtin:")) return read_builtin(location);
  const fs::path path = location;
  if (!fs::is_regular_file(path)) return read_folder(path, wanted);
  // These are one of several lists that belong together.
  if (is_among(path.filename().native(), "list_attr_celeba.txt list_attr_celeba.csv training.txt"))
    return read_folder(root_around(path), wanted);
  return read_list(path, wanted);
}

/// After the cut, so that the choice of tasks moves no sample.
void leave_out_unlabelled(Dataset& dataset) {
  for (Samples& samples : dataset.splits) {
    std::erase_if(samples, [&](const Sample& sample) {
      if (std::ranges::any_of(sample.labels, is_known)) return false;
      dataset.problems.note({sample.file}, "left out: it has no label in any task");
      return true;
    });
  }
}

Dataset read_wanted(const std::string& location, const Wanted& wanted, const Cut& cut) {
  Dataset dataset = read_location(location, wanted);
  if (dataset.cut.group != wanted.group) {
    if (!wanted.group_is_inherited)
      throw InputError("{}: --group needs a table, and this is {}", location, dataset.format);
    dataset.problems.note({location}, "it has no column '{}', by which the model's own data was cut", wanted.group);
  }
  keep_tasks(dataset, wanted);
  dataset.cut.val_fraction = cut.val_fraction;
  dataset.cut.pins = cut.pins;
  cut_missing_splits(dataset, wanted.by_model, wanted.threads);
  leave_out_unlabelled(dataset);
  return dataset;
}

/// Gives each label a new number, where `number_of` takes the old one.
template <class Renumber>
void renumber(Dataset& dataset, std::size_t t, Renumber number_of) {
  const Task::Kind kind = dataset.tasks[t].kind;
  const auto change = [&](float& label) {
    if (is_known(label)) label = static_cast<float>(number_of(static_cast<Index>(label)));
  };
  std::shared_ptr<PixelCoding> coding;
  for (Samples& samples : dataset.splits) {
    for (Sample& sample : samples) {
      if (kind == Task::Kind::classification) change(sample.labels[t]);
      if (kind == Task::Kind::detection) {
        for (Box& box : sample.boxes) box.label = number_of(box.label);
      }
      if (kind != Task::Kind::segmentation) continue;
      if (!coding) {
        coding = std::make_shared<PixelCoding>(*sample.maps[t].coding);
        for (auto& [code, label] : coding->classes) change(label);
      }
      sample.maps[t].coding = coding;
    }
  }
}

}  // namespace

std::vector<std::string> numbered_classes(Index count) {
  std::vector<std::string> names;
  for (Index i = 0; i < count; ++i) names.push_back(std::to_string(i));
  return names;
}

Dataset read_dataset(const std::string& location, const DataOptions& options) {
  const Wanted wanted{.tasks = parse_task_choices(options.tasks),
                      .group = options.cut.group,
                      .group_is_inherited = options.group_is_inherited,
                      .threads = options.threads};
  return read_wanted(location, wanted, options.cut);
}

Dataset open_dataset(const std::string& location, const DataOptions& options) {
  Dataset dataset = read_dataset(location, options);
  dataset.problems.throw_errors();
  return dataset;
}

Dataset open_dataset(const std::string& location, const std::vector<Task>& tasks, const Cut& cut, int threads) {
  Wanted wanted{.group = cut.group, .group_is_inherited = true, .by_model = true, .threads = threads};
  for (const Task& task : tasks) wanted.tasks.push_back({task.name, task.kind, task.classes});
  Dataset dataset = read_wanted(location, wanted, cut);
  dataset.problems.throw_errors();
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    if (dataset.tasks[t].channels != tasks[t].channels) {
      throw InputError("{}: its '{}' has {} channel(s), and the model's {}", location, tasks[t].name,
                       dataset.tasks[t].channels, tasks[t].channels);
    }
    relabel(dataset, t, tasks[t].classes);
  }
  dataset.tasks = tasks;
  return dataset;
}

void relabel(Dataset& dataset, std::size_t task, const std::vector<std::string>& classes) {
  std::unordered_map<std::string, Index> positions;
  for (Index i = 0; i < std::ssize(classes); ++i) positions.emplace(classes[i], i);
  std::vector<std::string>& names = dataset.tasks[task].classes;
  renumber(dataset, task, [&](Index label) {
    if (const auto found = positions.find(names[label]); found != positions.end()) return found->second;
    throw InputError("the data has a class '{}', which is not among the model's {} classes", names[label],
                     classes.size());
  });
  if (dataset.tasks[task].kind == Task::Kind::detection && !dataset.class_ids.empty()) {
    std::vector<Index> ids(classes.size(), -1);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (positions.contains(names[i])) ids[positions[names[i]]] = dataset.class_ids[i];
    }
    dataset.class_ids = std::move(ids);
  }
  names = classes;
}

}  // namespace shohin
