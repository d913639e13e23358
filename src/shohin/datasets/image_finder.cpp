#include "shohin/datasets/image_finder.h"

#include <algorithm>
#include <climits>
#include <tuple>
#include <utility>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

std::string key_of(const fs::path& path) { return lower_case(composed(path.lexically_normal().native())); }

}  // namespace

std::string ImageFinder::at_path(std::string_view name, const fs::path& list) const {
  const fs::path given = with_slashes(name);
  Paths places{folder_of(list) / given, root_ / given};
  if (given.has_parent_path()) places.push_back(folder_of(list) / ".." / given);
  for (const fs::path& path : places) {
    if (std::error_code error; fs::is_regular_file(path, error) && looks_like_image(path)) return path;
  }
  return "";
}

std::vector<std::string> ImageFinder::matches(std::string_view name, const fs::path& list) {
  if (name.empty() || name.size() > PATH_MAX) return {};
  if (std::string file = at_path(name, list); !file.empty()) return {std::move(file)};
  list_images();
  const std::string key = key_of('/' + with_slashes(name));
  std::vector<std::string> found = ending_in(key, false);
  // A path from another machine ends with one of ours. It must be all of ours, or cats/1.jpg would find dogs/1.jpg.
  for (std::size_t at = 0; found.empty() && (at = key.find('/', at + 1)) != std::string::npos;)
    found = ending_in(key.substr(at), true);
  return found;
}

std::string ImageFinder::take(std::string_view name, const Place& place, std::optional<Split> split, Problems& problems,
                              std::string_view if_absent) {
  std::vector<std::string> found = matches(name, place.file);
  if (found.size() > 1 && split) {
    const auto elsewhere = [&](const std::string& file) { return split_along(folder_of(file), root_) != split; };
    if (!std::ranges::all_of(found, elsewhere)) std::erase_if(found, elsewhere);
  }
  if (found.empty()) problems.note(place, "{}: there is no image '{}'", if_absent, name);
  if (found.size() > 1) problems.error(place, "'{}' may be {} or {}; give more of its path", name, found[0], found[1]);
  if (found.size() != 1) return "";
  const fs::path file = fs::path(found[0]).lexically_normal();
  taken_[folder_of(file)].push_back(file.filename());
  return found[0];
}

void ImageFinder::note_the_rest(Problems& problems) {
  for (auto& [folder, names] : taken_) {
    std::ranges::sort(names);
    Paths rest = Folder(folder).files;
    std::erase_if(rest, [&taken = names](const fs::path& file) {
      return std::ranges::binary_search(taken, file.filename().native()) || !looks_like_image(file);
    });
    note_left_out(rest, "images that no label names", problems);
  }
}

void ImageFinder::list_images() {
  if (std::exchange(is_listed_, true)) return;
  for (const fs::path& file : images_below(root_)) {
    fs::path below = "/" / file.lexically_relative(root_);
    for (const bool last : {!below.has_extension(), true}) {
      const std::string key = key_of(below);
      keys_.push_back({{key.rbegin(), key.rend()}, files_.size()});
      if (last) break;
      below.replace_extension();
    }
    files_.push_back(file);
  }
  std::ranges::sort(keys_, {}, [](const Key& key) { return std::tie(key.reversed, key.file); });
}

std::vector<std::string> ImageFinder::ending_in(std::string key, bool whole) const {
  constexpr std::size_t kMost = 16;
  std::ranges::reverse(key);
  std::vector<std::string> found;
  for (auto at = std::ranges::lower_bound(keys_, key, {}, &Key::reversed);
       at != keys_.end() && found.size() < kMost && (whole ? at->reversed == key : at->reversed.starts_with(key)); ++at)
    found.push_back(files_[at->file]);
  return found;
}

}  // namespace shohin
