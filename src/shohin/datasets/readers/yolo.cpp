// A text file for each image, with a row for each object: its class, then its centre and size or its polygon, as
// fractions of the image.
#include <algorithm>
#include <map>

#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/image_file.h"
#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/boxes.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/readers/yolo_config.h"
#include "shohin/datasets/tables/table.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kClassLists = "classes.txt obj.names classes.names labels.txt _darknet.labels";

Box box_around(std::span<const float> numbers) {
  if (numbers.size() == 4) {
    const auto [x, y, width, height] = std::array{numbers[0], numbers[1], numbers[2], numbers[3]};
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
  Box box{numbers[0], numbers[1], numbers[0], numbers[1]};
  for (std::size_t i = 2; i < numbers.size(); i += 2) {
    box = {std::min(box.left, numbers[i]), std::min(box.top, numbers[i + 1]), std::max(box.right, numbers[i]),
           std::max(box.bottom, numbers[i + 1])};
  }
  return box;
}

void add_row(const Table& rows, Index row, const YoloConfig& config, Sample& sample, Problems& problems) {
  constexpr double kFarOutside = 0.5;
  const Place place = rows.place(row);
  const Index width = config.has_keypoints ? std::min<Index>(5, rows.width(row)) : rows.width(row);
  std::vector<float> numbers;
  for (Index c = 0; c < width; ++c) {
    const std::string_view cell = rows.cell(row, c);
    const std::optional<double> number = to_number(cell);
    if (cell.find(',') != std::string_view::npos)
      return problems.error(place, "'{}' has a comma; write decimal points, with spaces between numbers", cell);
    if (!number) return problems.error(place, "'{}' is not a number", cell);
    if (c == 0) continue;
    if (*number < -kFarOutside || *number > 1 + kFarOutside)
      return problems.error(place, "{} is far outside 0 to 1; divide pixels by the image's width or height", cell);
    numbers.push_back(static_cast<float>(*number));
  }
  if (numbers.size() < 4 || numbers.size() % 2 != 0)
    return problems.error(place, "it has {} fields, not a class and then x y width height, or a polygon", width);
  const std::optional<Index> label = to_index(rows.cell(row, 0));
  const Index classes = config.classes.empty() ? kMostBoxClasses : std::ssize(config.classes);
  if (!label || *label >= classes)
    return problems.error(place, "the class {} is not in the list, which is from 0 to {}", rows.cell(row, 0),
                          classes - 1);
  Box box = box_around(numbers);
  box.label = *label;
  add_box(sample, box, place, problems);
}

/// The same path with "labels" for one of the folders called "images": the last for which that exists.
std::optional<fs::path> labels_folder_for(const fs::path& images) {
  fs::path below;
  for (fs::path at = fs::absolute(images).lexically_normal(); at.has_relative_path(); at = at.parent_path()) {
    if (is_among(at.filename().native(), "images")) {
      const auto labels = Folder(at.parent_path()).folder("labels");
      if (labels && fs::is_directory(*labels / below))
        return images.is_absolute() ? *labels / below : (*labels / below).lexically_proximate(fs::current_path());
    }
    below = at.filename() / below;
  }
  return std::nullopt;
}

/// Pairs images with their label files, folder by folder.
class LabelFinder {
 public:
  /// Empty if there is none.
  fs::path take(const fs::path& image) {
    const auto [entry, fresh] = folders_.try_emplace(folder_of(image));
    Labels& labels = entry->second;
    if (fresh) list(entry->first, labels);
    // a.jpg.jpg may have a.jpg.jpg.txt, a.jpg.txt or a.txt.
    for (fs::path name = image.filename();; name = name.stem()) {
      if (const auto found = labels.files.find(name); found != labels.files.end()) {
        found->second.is_taken = true;
        return found->second.path;
      }
      if (!name.has_extension() || !has_image_extension(name.native())) break;
    }
    if (labels.unlabelled++ == 0) labels.first_unlabelled = image;
    return {};
  }

  void note_the_rest(Problems& problems) const {
    for (const auto& [folder, labels] : folders_) {
      if (labels.unlabelled > 0) {
        problems.note({labels.first_unlabelled}, "{} image(s) in its folder have no label file, and are backgrounds",
                      labels.unlabelled);
      }
      Paths orphans;
      for (const auto& [name, file] : labels.files) {
        if (!file.is_taken) orphans.emplace_back(file.path);
      }
      note_left_out(orphans, "labels of no image", problems);
    }
  }

 private:
  struct Labels {
    struct File {
      std::string path;
      bool is_taken = false;
    };

    std::map<std::string, File> files;  // By their names without ".txt".
    Index unlabelled = 0;
    std::string first_unlabelled;
  };

  static void list(const fs::path& images, Labels& labels) {
    for (const auto& folder : {labels_folder_for(images), std::optional(images)}) {
      for (const fs::path& file : folder ? Folder(*folder).files : Paths{}) {
        if (has_extension(file.native(), "txt") && !is_among(file.filename().native(), kClassLists))
          labels.files.try_emplace(file.stem(), Labels::File{file});
      }
    }
  }

  std::map<std::string, Labels> folders_;
};

Paths images_in(const fs::path& source, ImageFinder& finder, Problems& problems) {
  if (fs::is_directory(source)) return images_below(source);
  Paths images;
  const std::string text = read_text(source, problems);
  for (Index line = 0; const std::string_view name : parts_of(text, "\n")) {
    ++line;
    const std::string image = name.empty() ? "" : finder.take(name, {source, line}, {}, problems);
    if (!image.empty()) images.emplace_back(image);
  }
  return images;
}

Dataset read_labels(YoloConfig config, const fs::path& root, Problems problems, int threads) {
  Dataset dataset{.format = "YOLO", .is_split = !config.sources[kVal].empty() || !config.sources[kTest].empty()};
  ImageFinder image_finder(root);
  LabelFinder label_finder;
  Index classes = 0;
  for (const Split split : {kTrain, kVal, kTest}) {
    Samples& samples = dataset.splits[split];
    std::vector<std::string> labels;
    for (const fs::path& source : config.sources[split]) {
      for (const fs::path& image : images_in(source, image_finder, problems)) {
        samples.push_back({.file = image});
        labels.push_back(label_finder.take(image));
      }
    }
    if (!samples.empty() && std::ranges::all_of(labels, &std::string::empty)) {
      problems.note({samples[0].file}, "left out all {} images of {}: none has a label file, beside it or in labels/",
                    samples.size(), kSplitNames.at(split));
      samples.clear();
    }
    problems.append(problems_of_each(std::ssize(samples), threads, [&](Index i, Problems& own) {
      if (labels[i].empty()) return;
      const Table rows = Table::read_words(labels[i], own);
      for (Index row = 0; row < rows.rows(); ++row) add_row(rows, row, config, samples[i], own);
    }));
    for (const Sample& sample : samples) {
      for (const Box& box : sample.boxes) classes = std::max(classes, box.label + 1);
    }
  }
  label_finder.note_the_rest(problems);
  dataset.problems = std::move(problems);
  finish_boxes(dataset, config.classes.empty() ? numbered_classes(classes) : std::move(config.classes));
  return dataset;
}

/// Whether images here have text files of their names, and the first row in those looks like a box.
bool has_labels(const fs::path& folder) {
  LabelFinder finder;
  for (const fs::path& file : Folder(folder).files) {
    const fs::path labels = has_image_extension(file.native()) ? finder.take(file) : "";
    if (labels.empty()) continue;
    Problems unheard;
    const Table rows = Table::read_words(labels, unheard);
    if (rows.rows() > 0) return rows.width(0) >= 5 && to_number(rows.cell(0, 0));
  }
  return false;
}

/// The folders of labelled images: the root, images/, and those of splits above or below it.
void find_sources(const Folder& folder, const fs::path& root, YoloConfig& config, int depth = 2) {
  if (has_labels(folder.path)) {
    config.sources[split_along(folder.path, root).value_or(kTrain)].push_back(folder.path);
    return;
  }
  for (const fs::path& inner : folder.folders) {
    const std::string name = inner.filename();
    if (depth > 0 && (is_among(name, "images") || split_named(name)))
      find_sources(Folder(inner), root, config, depth - 1);
  }
}

/// For a dataset without a data.yaml, or with one that only names the classes.
std::optional<Dataset> read_by_layout(const Folder& root, YoloConfig config, Problems problems, int threads) {
  find_sources(root, root.path, config);
  if (std::ranges::all_of(config.sources, &Paths::empty)) return std::nullopt;
  for (const fs::path& file : root.files_near("txt names labels", "labels")) {
    if (config.classes.empty() && is_among(file.filename().native(), kClassLists))
      config.classes = read_lines(file, problems);
  }
  return read_labels(std::move(config), root.path, std::move(problems), threads);
}

std::optional<Dataset> read_by_config(const fs::path& file, int threads) {
  Problems problems;
  std::optional<YoloConfig> config = read_yolo_config(file, problems);
  if (!config) return std::nullopt;
  if (std::ranges::all_of(config->sources, &Paths::empty))
    return read_by_layout(Folder(folder_of(file)), std::move(*config), std::move(problems), threads);
  return read_labels(std::move(*config), folder_of(file), std::move(problems), threads);
}

}  // namespace

std::optional<Dataset> read_yolo(const Folder& root, const Wanted& wanted) {
  if (const auto file = root.file("data.yaml dataset.yaml data.yml dataset.yml")) {
    if (auto dataset = read_by_config(*file, wanted.threads)) return dataset;
  }
  Paths configs = root.files;
  std::erase_if(configs, [](const fs::path& file) {
    Problems unheard;
    return !has_extension(file.native(), "yaml yml") || read_text(file, unheard).find("names:") == std::string::npos;
  });
  if (configs.size() > 1)
    throw InputError("{} and {} both name classes; give the one that is meant", configs[0].string(),
                     configs[1].string());
  if (auto dataset = configs.empty() ? std::nullopt : read_by_config(configs[0], wanted.threads)) return dataset;
  return read_by_layout(root, {}, {}, wanted.threads);
}

Dataset read_yolo_file(const fs::path& file, const Wanted& wanted) {
  if (auto dataset = read_by_config(file, wanted.threads)) return std::move(*dataset);
  throw InputError("{}: a YOLO dataset's file has the keys train and val, and names or nc", file.string());
}

}  // namespace shohin
