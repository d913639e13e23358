// A folder of images for each class, either at the top or inside a folder for each split.
#include <algorithm>
#include <map>

#include "shohin/core/error.h"
#include "shohin/datasets/image_file.h"
#include "shohin/datasets/readers.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

std::optional<Split> split_named(const fs::path& folder) {
  static const std::map<std::string, Split> names{{"train", kTrain}, {"training", kTrain}, {"val", kVal},
                                                  {"valid", kVal},   {"validation", kVal}, {"dev", kVal},
                                                  {"test", kTest},   {"testing", kTest}};
  const auto found = names.find(lower_case(folder.filename().string()));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

class Reader {
 public:
  void add_classes(const Folder& folder, Split split) {
    leave_out_loose_images(folder);
    for (const fs::path& path : folder.folders) {
      Paths images;
      Paths others;
      for (fs::path& file : files_below(path)) (looks_like_image(file) ? images : others).push_back(std::move(file));
      note(others, "not images");
      if (images.empty()) notes_.push_back(fmt::format("{} holds no images", path.string()));
      if (!images.empty()) std::ranges::move(images, std::back_inserter(files_[path.filename().string()][split]));
    }
  }

  void add_splits(const Folder& root) {
    leave_out_loose_images(root);
    for (const fs::path& path : root.folders) {
      if (const auto split = split_named(path)) {
        add_classes(Folder(path), *split);
      } else {
        notes_.push_back(fmt::format("left out {}, which is not named train, val or test", path.string()));
      }
    }
  }

  std::optional<Dataset> finish(bool is_split) {
    if (files_.empty()) return std::nullopt;
    Dataset dataset{.format = "class folders", .is_split = is_split, .notes = std::move(notes_)};
    std::map<std::string, std::string> spellings;
    for (const auto& [name, splits] : files_) {
      if (const auto [other, fresh] = spellings.emplace(lower_case(name), name);
          !fresh && !share_a_split(name, other->second)) {
        throw InputError("one split has a class '{}' and another '{}'; if they are the same, spell them alike",
                         other->second, name);
      }
      for (std::size_t split = 0; split < splits.size(); ++split) {
        for (const fs::path& file : splits[split])
          dataset.splits[split].push_back({file.string(), {}, std::ssize(dataset.classes)});
      }
      dataset.classes.push_back(name);
    }
    dataset.may_flip = dataset.classes == cifar10_classes();
    return dataset;
  }

 private:
  bool share_a_split(const std::string& a, const std::string& b) const {
    return std::ranges::any_of(std::array{kTrain, kVal, kTest},
                               [&](Split s) { return !files_.at(a)[s].empty() && !files_.at(b)[s].empty(); });
  }

  void leave_out_loose_images(const Folder& folder) {
    Paths loose;
    std::ranges::copy_if(folder.files, std::back_inserter(loose), looks_like_image);
    note(loose, "in no class folder");
  }

  void note(const Paths& files, std::string_view why) {
    if (!files.empty())
      notes_.push_back(
          fmt::format("left out {} file(s) that are {}, such as {}", files.size(), why, files[0].string()));
  }

  std::map<std::string, std::array<Paths, kSplitNames.size()>> files_;
  std::vector<std::string> notes_;
};

}  // namespace

std::optional<Dataset> read_class_folders(const Folder& root) {
  // A folder of pictures of trains is a class, and a folder "train" of folders is a split.
  const bool is_split = std::ranges::any_of(
      root.folders, [](const fs::path& path) { return split_named(path) && !Folder(path).folders.empty(); });
  if (!is_split && !root.folders.empty() &&
      std::ranges::all_of(root.folders, [](const fs::path& path) { return split_named(path).has_value(); })) {
    throw InputError("{} has no folders inside; put the images of each class into a folder of its own there",
                     root.folders.back().string());
  }
  // A lone folder is a wrapper around the data, unless the images lie right in it.
  if (!is_split && root.folders.size() == 1 && !Folder(root.folders[0]).folders.empty()) return std::nullopt;
  Reader reader;
  is_split ? reader.add_splits(root) : reader.add_classes(root, kTrain);
  return reader.finish(is_split);
}

}  // namespace shohin
