#include "shohin/datasets/folder.h"

#include <algorithm>
#include <set>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

bool is_litter(std::string_view name) {
  return name.starts_with('.') || name.starts_with("~$") || is_among(name, "__macosx thumbs.db desktop.ini");
}

void collect(const fs::path& path, std::set<fs::path>& visited, Paths& files) {
  Folder folder(path);
  if (!visited.insert(fs::canonical(path)).second) return;
  std::ranges::move(folder.files, std::back_inserter(files));
  for (const fs::path& inner : folder.folders) collect(inner, visited, files);
}

std::optional<fs::path> first_named(const Paths& paths, std::string_view names) {
  for (const std::string_view name : parts_of(names, " ")) {
    for (const fs::path& path : paths) {
      if (lower_case(path.filename().native()) == name) return path;
    }
  }
  return std::nullopt;
}

}  // namespace

Folder::Folder(fs::path location) : path(std::move(location)) {
  // Bare names sort much faster than paths, which each lie elsewhere in memory and all start alike.
  std::vector<std::pair<std::string, bool>> entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    std::error_code dangling;  // A broken link counts as a file, and is named when somebody reads it.
    entries.emplace_back(entry.path().filename(), entry.is_directory(dangling));
  }
  if (error) throw InputError("{}: {}", path.string(), error.message());
  std::ranges::sort(entries);
  for (const auto& [name, is_folder] : entries) {
    if (!is_litter(name)) (is_folder ? folders : files).push_back(path / name);
  }
}

std::optional<fs::path> Folder::folder(std::string_view names) const { return first_named(folders, names); }
std::optional<fs::path> Folder::file(std::string_view names) const { return first_named(files, names); }

Paths Folder::files_near(std::string_view extensions, std::string_view words) const {
  Paths found;
  const auto take = [&](const Paths& paths) {
    std::ranges::copy_if(paths, std::back_inserter(found),
                         [&](const fs::path& file) { return has_extension(file.native(), extensions); });
  };
  take(files);
  for (const fs::path& inner : folders) {
    const std::string name = inner.filename();
    if (split_named(name) || has_word(name, words)) take(Folder(inner).files);
  }
  return found;
}

Paths files_below(const fs::path& path) {
  Paths files;
  std::set<fs::path> visited;
  collect(path, visited, files);
  return files;
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

fs::path root_around(const fs::path& list) {
  const fs::path folder = folder_of(list);
  const std::string name = fs::weakly_canonical(folder).filename();
  return is_among(name, "annotations anno labels metadata splits lists") ? folder / ".." : folder;
}

void note_left_out(const Paths& files, std::string_view what, Problems& problems) {
  if (!files.empty()) problems.note({files[0]}, "left out {} file(s) that are {}, such as this", files.size(), what);
}

bool has_extension(std::string_view name, std::string_view extensions) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && is_among(name.substr(dot + 1), extensions);
}

std::optional<Split> split_named(std::string_view name) {
  if (has_word(name, "train training trainval")) return kTrain;
  if (has_word(name, "test testing")) return kTest;
  return has_word(name, "val valid validation dev") ? std::optional(kVal) : std::nullopt;
}

std::optional<Split> split_along(const fs::path& path, const fs::path& root) {
  for (const fs::path& part : path.lexically_relative(root)) {
    if (const auto split = split_named(part.native())) return split;
  }
  return std::nullopt;
}

}  // namespace shohin
