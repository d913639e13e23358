#include "shohin/train/output_places.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/folder.h"

namespace shohin {

namespace fs = std::filesystem;

bool is_partial(const fs::directory_entry& entry) {
  // As in "scores.json.4711.partial".
  const fs::path stem = entry.path().stem();
  const std::string process = stem.extension();
  return entry.path().extension() == ".partial" && process.size() > 1 &&
         process.find_first_not_of("0123456789", 1) == std::string::npos &&
         has_extension(stem.stem().native(), "safetensors toml csv json html");
}

void require_new_file(const fs::path& file, std::string_view option) {
  if (fs::exists(file))
    throw InputError("{} exists, and Shohin never overwrites anything; give {} a new file", file.string(), option);
  if (const fs::path folder = fs::absolute(file).parent_path(); !fs::is_directory(folder))
    throw InputError("{}: there is no folder {}", option, folder.string());
}

void require_new_or_empty(const fs::path& folder, std::string_view option) {
  std::error_code error;
  if (!fs::exists(folder, error)) return;
  if (fs::is_directory(folder, error) && std::ranges::all_of(fs::directory_iterator(folder), is_partial)) return;
  throw InputError("{} exists, and Shohin never overwrites anything; give {} a new or empty folder", folder.string(),
                   option);
}

void require_outside(const fs::path& place, const fs::path& data, std::string_view option) {
  std::error_code error;
  for (fs::path above = fs::weakly_canonical(fs::absolute(place), error); above.has_relative_path();
       above = above.parent_path()) {
    if (fs::equivalent(above, data, error))
      throw InputError("{} lies inside the dataset; give {} a folder elsewhere", place.string(), option);
  }
}

fs::path create_folder(fs::path path, const fs::path& parent) {
  std::error_code error;
  if (path.empty()) {
    // Creating the folder is what claims it, so runs that start together get one each.
    for (int number = 1; path.empty() || (!fs::create_directories(path, error) && !error); ++number)
      path = parent / std::to_string(number);
  } else {
    require_new_or_empty(path, "--out");
    fs::create_directories(path, error);
  }
  if (error) throw InputError("cannot create {}: {}; give --out another folder", path.string(), error.message());
  return path;
}

}  // namespace shohin
