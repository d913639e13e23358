#include "shohin/datasets/readers/dense_tasks.h"

#include <algorithm>
#include <mutex>

#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/label_map.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

constexpr std::uint32_t kVoid = 255;

/// Each code that the masks have, with the first that has it.
using Codes = std::map<std::uint32_t, Index>;

Codes codes_in(const DenseFiles& files, int threads, Problems& problems) {
  Codes all;
  std::mutex mutex;
  problems.append(problems_of_each(std::ssize(files.paths), threads, [&](Index i, Problems&) {
    if (files.paths[i].empty()) return;
    const RawMap mask = read_raw_map(files.paths[i]);
    Codes codes;
    for (Index pixel = 0; pixel < mask.pixels() && std::ssize(codes) <= kMostMaskClasses; ++pixel) {
      if (pixel == 0 || mask.code(pixel) != mask.code(pixel - 1)) codes.emplace(mask.code(pixel), i);
    }
    if (std::ssize(codes) > kMostMaskClasses || has_extension(files.paths[i], "jpg jpeg")) {
      throw InputError(
          "{}: it is a JPEG, or has over {} values, so its classes have been blurred; save masks as PNG, "
          "or give --tasks {}:dense_regression",
          files.paths[i], kMostMaskClasses, files.name);
    }
    const std::scoped_lock lock(mutex);
    for (const auto& [code, first] : codes) {
      Index& least = all.emplace(code, first).first->second;
      least = std::min(least, first);
    }
  }));
  return all;
}

void name_from_list(const DenseFiles& files, const Codes& codes, Task& task, PixelCoding& coding, Problems& problems) {
  coding.classes[kVoid] = kUnknown;
  for (std::uint32_t value = 0; const std::string& name : files.classes) {
    const bool is_void = is_among(name, "void ignore ignored unlabelled unlabeled");
    coding.classes[value++] = is_void ? kUnknown : static_cast<float>(task.classes.size());
    if (!is_void) task.classes.push_back(name);
  }
  if (files.classes.size() == 2 && !codes.contains(1)) coding.classes[kVoid] = coding.classes[1];
  for (const auto& [code, first] : codes) {
    if (coding.classes.contains(code)) continue;
    problems.error({files.paths[first]}, "it has {}, but the list of classes names the values 0 to {}",
                   code & RawMap::kColour ? "colours" : fmt::format("the value {}", code), files.classes.size() - 1);
  }
}

void name_by_value(const DenseFiles& files, const Codes& codes, Task& task, PixelCoding& coding, Problems& problems) {
  const bool in_colour = !codes.empty() && codes.rbegin()->first >= RawMap::kColour;
  // White is void beside numbered classes. Beside black alone, or evenly spaced greys, it is a class.
  const bool has_void = !in_colour && codes.contains(kVoid) && (codes.contains(1) || codes.contains(2));
  for (const auto& [code, first] : codes) {
    if (has_void && code == kVoid) {
      coding.classes[code] = kUnknown;
      problems.note({files.paths[first]}, "the value {} in '{}' is taken as void", kVoid, files.name);
      continue;
    }
    coding.classes[code] = static_cast<float>(task.classes.size());
    const std::uint32_t colour = code & RawMap::kColour ? code - RawMap::kColour : code * 0x010101;
    task.classes.push_back(in_colour ? fmt::format("#{:06x}", colour) : std::to_string(code));
  }
}

/// 3 if the first file is in colour.
Index channels_of(const DenseFiles& files) {
  const auto first = std::ranges::find_if(files.paths, [](const std::string& path) { return !path.empty(); });
  if (first == files.paths.end()) return 1;
  const RawMap map = read_raw_map(*first);
  for (Index pixel = 0; pixel < map.pixels(); ++pixel) {
    if (map.code(pixel) >= RawMap::kColour) return 3;
  }
  return has_word(files.name, "normal normals") ? map.channels : 1;
}

void add_task(Dataset& dataset, DenseFiles files, int threads) {
  Task task{.name = files.name, .kind = files.kind};
  const auto coding = std::make_shared<PixelCoding>(PixelCoding{.invalid = files.invalid});
  if (task.has_classes()) {
    const Codes codes = codes_in(files, threads, dataset.problems);
    (files.classes.empty() ? name_by_value : name_from_list)(files, codes, task, *coding, dataset.problems);
    if (std::ssize(task.classes) > kMostMaskClasses)
      throw InputError("'{}' has {} classes; the limit is {}", task.name, task.classes.size(), kMostMaskClasses);
  } else {
    task.channels = coding->channels = channels_of(files);
  }
  auto path = files.paths.begin();
  for (Samples& samples : dataset.splits) {
    for (Sample& sample : samples) {
      sample.labels.push_back(path->empty() ? kUnknown : 0);
      sample.maps.resize(dataset.tasks.size());
      sample.maps.push_back({std::move(*path++), coding});
    }
  }
  dataset.tasks.push_back(std::move(task));
}

}  // namespace

bool is_plain_mask_name(std::string_view name) {
  return is_among(name, "masks mask labels label annotations segmentation segmentationclass seg gt");
}

std::optional<Task::Kind> dense_kind_named(std::string_view name) {
  if (is_plain_mask_name(name) || has_word(name, "mask masks segmentation")) return Task::Kind::segmentation;
  if (has_word(name, "depth depths normal normals edge edges shading heatmap heatmaps density"))
    return Task::Kind::dense_regression;
  return std::nullopt;
}

std::vector<std::string> listed_classes(const Folder& folder, Problems& problems) {
  const auto list = folder.file("classes.txt labels.txt class_names.txt");
  return list ? read_lines(*list, problems) : std::vector<std::string>{};
}

void add_dense_tasks(Dataset& dataset, std::vector<DenseFiles> tasks, const Wanted& wanted) {
  // If a wanted task is missing, all are added, for the message to list.
  const auto is_wanted = [&](const DenseFiles& files) { return wanted.find(files.name) != nullptr; };
  const bool chooses = !wanted.tasks.empty() && std::ranges::count_if(tasks, is_wanted) == std::ssize(wanted.tasks);
  for (DenseFiles& files : tasks) {
    const TaskChoice* choice = wanted.find(files.name);
    if (chooses && !choice) continue;
    if (choice && choice->kind == Task::Kind::segmentation) files.kind = Task::Kind::segmentation;
    if (choice && choice->kind == Task::Kind::dense_regression) files.kind = Task::Kind::dense_regression;
    add_task(dataset, std::move(files), wanted.threads);
  }
}

}  // namespace shohin
