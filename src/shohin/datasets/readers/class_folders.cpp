// A folder of images for each class, either at the top or inside a folder for each split.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/datasets/image_file.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

/// Whether the folders at the top are splits rather than classes, one of which may well be "train".
bool holds_splits(const Folder& root) {
  std::set<Split> splits;
  const fs::path* nested = nullptr;  // A folder with a split's name, and folders inside.
  const fs::path* other = nullptr;   // A folder of images with another name.
  for (const fs::path& path : root.folders) {
    const auto split = split_named(path.filename().native());
    if (split) splits.insert(*split);
    if (split && !Folder(path).folders.empty()) nested = &path;
    if (!split && !other && std::ranges::any_of(files_below(path), looks_like_image)) other = &path;
  }
  if (!nested && !other && splits.size() > 1) {
    throw InputError("{} has no folders inside; put the images of each class into a folder of its own there",
                     root.folders.back().string());
  }
  if (nested && other && splits.size() == 1) {
    throw InputError(
        "{} may be a split, or a class like {}. If it is the data, give that folder itself; if it is a class, "
        "move its images out of their subfolders",
        nested->string(), other->filename().string());
  }
  return nested != nullptr;
}

class ClassReader {
 public:
  void add_classes(const Folder& folder, Split split) {
    leave_out_loose_images(folder);
    for (const fs::path& path : folder.folders) {
      Paths images;
      Paths others;
      for (fs::path& file : files_below(path)) (looks_like_image(file) ? images : others).push_back(std::move(file));
      note_left_out(others, "not images", problems_);
      if (images.empty()) problems_.note({path}, "it holds no images");
      if (!images.empty()) std::ranges::move(images, std::back_inserter(files_[path.filename().string()][split]));
    }
  }

  void add_splits(const Folder& root) {
    leave_out_loose_images(root);
    for (const fs::path& path : root.folders) {
      if (const auto split = split_named(path.filename().native())) {
        add_classes(Folder(path), *split);
      } else {
        problems_.note({path}, "left out: it is not named train, val or test");
      }
    }
  }

  std::optional<Dataset> finish(bool is_split) {
    if (files_.empty()) return std::nullopt;
    for (const Split split : {kVal, kTest}) leave_out_if_unlabelled(split);
    Dataset dataset{
        .format = "class folders", .tasks = {Task{}}, .is_split = is_split, .problems = std::move(problems_)};
    std::vector<std::string>& classes = dataset.tasks[0].classes;
    std::map<std::string, std::string> spellings;
    for (const auto& [name, splits] : files_) {
      if (const auto [other, fresh] = spellings.emplace(lower_case(name), name);
          !fresh && !share_a_split(name, other->second)) {
        throw InputError("one split has a class '{}' and another '{}'; if they are the same, spell them alike",
                         other->second, name);
      }
      const Index label = std::ssize(classes);
      for (std::size_t split = 0; split < splits.size(); ++split) {
        for (const fs::path& file : splits[split])
          dataset.splits[split].push_back({.file = file, .labels = {static_cast<float>(label)}, .stratum = label});
      }
      classes.push_back(name);
    }
    dataset.may_flip = classes == cifar10_classes();
    return dataset;
  }

 private:
  bool share_a_split(const std::string& a, const std::string& b) const {
    return std::ranges::any_of(std::array{kTrain, kVal, kTest},
                               [&](Split s) { return !files_.at(a)[s].empty() && !files_.at(b)[s].empty(); });
  }

  /// A competition's test/images/ is a folder of unlabelled images, and not a class.
  void leave_out_if_unlabelled(Split split) {
    const auto count_in = [&](Split s) {
      return std::ranges::count_if(files_, [&](const auto& entry) { return !entry.second[s].empty(); });
    };
    if (count_in(split) != 1 || count_in(kTrain) == 0) return;
    const auto only = std::ranges::find_if(files_, [&](const auto& entry) { return !entry.second[split].empty(); });
    if (!only->second[kTrain].empty()) return;
    note_left_out(std::exchange(only->second[split], {}), "in no class of the training images", problems_);
    if (std::ranges::all_of(only->second, &Paths::empty)) files_.erase(only);
  }

  void leave_out_loose_images(const Folder& folder) {
    Paths loose;
    std::ranges::copy_if(folder.files, std::back_inserter(loose), looks_like_image);
    note_left_out(loose, "in no class folder", problems_);
  }

  std::map<std::string, std::array<Paths, kSplitNames.size()>> files_;
  Problems problems_;
};

}  // namespace

std::optional<Dataset> read_class_folders(const Folder& root, const Wanted&) {
  const bool is_split = holds_splits(root);
  // A lone folder is a wrapper around the data, unless the images lie right in it.
  if (!is_split && root.folders.size() == 1 && !Folder(root.folders[0]).folders.empty()) return std::nullopt;
  ClassReader reader;
  is_split ? reader.add_splits(root) : reader.add_classes(root, kTrain);
  return reader.finish(is_split);
}

}  // namespace shohin
