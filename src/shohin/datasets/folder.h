// Lists folders as people see them: in order, and without what operating systems leave behind.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shohin/datasets/problems.h"
#include "shohin/model/task.h"

namespace shohin {

using Paths = std::vector<std::filesystem::path>;

struct Folder {
  std::filesystem::path path;
  Paths folders, files;

  /// Leaves out hidden entries, __MACOSX, Thumbs.db and desktop.ini. Throws an InputError if it cannot be read.
  explicit Folder(std::filesystem::path);

  /// What is in it with one of these names, which are in lower case and separated by spaces, in any letter case.
  std::optional<std::filesystem::path> folder(std::string_view names) const;
  std::optional<std::filesystem::path> file(std::string_view names) const;

  /// The files in it, and right inside those of its folders that are named for a split or have one of `words` in
  /// their name, that have one of these extensions.
  Paths files_near(std::string_view extensions, std::string_view words = "") const;
};

/// The files in a folder and in all folders below it. Links are followed, but not in circles.
Paths files_below(const std::filesystem::path&);

/// The folder that holds a file: "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path&);

/// Where the images of a list are looked for: its folder, or the one above if its own is called "annotations" or so.
std::filesystem::path root_around(const std::filesystem::path& list);

/// Adds one note on all of the files, if there are any: "left out 3 file(s) that are <what>".
void note_left_out(const Paths&, std::string_view what, Problems&);

/// Whether the name ends in one of `extensions`, as in "csv tsv", in any letter case.
bool has_extension(std::string_view name, std::string_view extensions);

/// By a word of the name, as in "Test", "seg_train" or "validation set".
std::optional<Split> split_named(std::string_view);

/// By the first part of `path` below `root` that is named for a split.
std::optional<Split> split_along(const std::filesystem::path& path, const std::filesystem::path& root);

}  // namespace shohin
