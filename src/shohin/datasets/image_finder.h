// Finds the images that a list names: by a path, its end or an id, with or without an extension, in any letter case.
#pragma once

#include <map>

#include "shohin/datasets/folder.h"
#include "shohin/datasets/problems.h"

namespace shohin {

class ImageFinder {
 public:
  /// Names that are not plain paths are looked for in all folders below `root`.
  explicit ImageFinder(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }

  /// The file that `name` is the path of, from the root or from the list's folder or the one above that. Or nothing.
  std::string at_path(std::string_view name, const std::filesystem::path& list) const;
  /// That file, or else a few of those that `name` may stand for.
  std::vector<std::string> matches(std::string_view name, const std::filesystem::path& list);

  /// The image that is named at `place`. If there is none or there are several, adds a problem and returns nothing.
  /// `if_absent` tells the user what follows from there being none.
  std::string take(std::string_view name, const Place& place, std::optional<Split>, Problems&,
                   std::string_view if_absent = "left out");
  /// Counts the images that were not taken, in each folder from which some were.
  void note_the_rest(Problems&);

 private:
  struct Key {
    std::string reversed;  // "/path/below/root" backwards, so that names that end alike are neighbours.
    std::size_t file;
  };

  void list_images();
  std::vector<std::string> ending_in(std::string key, bool whole) const;

  std::filesystem::path root_;
  bool is_listed_ = false;
  std::vector<std::string> files_;
  std::vector<Key> keys_;
  std::map<std::string, std::vector<std::string>> taken_;  // Names, by their folder.
};

}  // namespace shohin
