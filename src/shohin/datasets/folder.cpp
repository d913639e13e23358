#include "shohin/datasets/folder.h"

#include <algorithm>
#include <set>

#include "shohin/core/error.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

bool is_litter(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.starts_with('.') || name == "__macosx" || name == "thumbs.db" || name == "desktop.ini";
}

void collect(const fs::path& path, std::set<fs::path>& visited, Paths& files) {
  Folder folder(path);
  if (!visited.insert(fs::canonical(path)).second) return;
  std::ranges::move(folder.files, std::back_inserter(files));
  for (const fs::path& inner : folder.folders) collect(inner, visited, files);
}

}  // namespace

Folder::Folder(const fs::path& path) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    std::error_code dangling;  // A broken link counts as a file, and is named when somebody reads it.
    if (!is_litter(entry.path())) (entry.is_directory(dangling) ? folders : files).push_back(entry.path());
  }
  if (error) throw InputError("{}: {}", path.string(), error.message());
  for (Paths* paths : {&folders, &files}) std::ranges::sort(*paths, {}, &fs::path::native);
}

Paths files_below(const fs::path& path) {
  Paths files;
  std::set<fs::path> visited;
  collect(path, visited, files);
  return files;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  return text;
}

}  // namespace shohin
