// Lists folders as people see them: in order, and without what operating systems leave behind.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace shohin {

using Paths = std::vector<std::filesystem::path>;

struct Folder {
  Paths folders, files;

  /// Leaves out hidden entries, __MACOSX, Thumbs.db and desktop.ini. Throws an InputError if it cannot be read.
  explicit Folder(const std::filesystem::path&);
};

/// The files in a folder and in all folders below it. Links are followed, but not in circles.
Paths files_below(const std::filesystem::path&);

/// ASCII letters only.
std::string lower_case(std::string);

}  // namespace shohin
