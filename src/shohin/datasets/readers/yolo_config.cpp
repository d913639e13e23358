#include "shohin/datasets/readers/yolo_config.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const YAML::Node& node, const std::string& cause) {
  throw YAML::Exception(node.Mark(), cause);
}

/// The text as it stands: "007" and "no" are not read as a number or a truth.
std::string text_of(const YAML::Node& node) {
  if (!node.IsScalar()) refuse(node, "a name or a path is expected here; put it in quotes");
  return node.Scalar();
}

Index count_in(const YAML::Node& node, Index limit) {
  const std::optional<Index> number = to_index(text_of(node));
  if (!number || *number >= limit)
    refuse(node, fmt::format("'{}' is not a number from 0 to {}", node.Scalar(), limit - 1));
  return *number;
}

std::vector<std::string> classes_in(const YAML::Node& names, const YAML::Node& count) {
  if (!names) return numbered_classes(count_in(count, kMostBoxClasses + 1));
  if (!names.IsSequence() && !names.IsMap()) refuse(names, "names must be a list, such as [cat, dog]");
  std::vector<std::string> classes(names.size());
  std::set<std::string> seen;
  for (Index next = 0; const auto& entry : names) {
    const YAML::Node name = names.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry);
    std::string& slot = classes[names.IsMap() ? count_in(entry.first, std::ssize(classes)) : next++];
    if (!slot.empty() || !seen.insert(text_of(name)).second)
      refuse(name, fmt::format("the class '{}', or its number, is there twice", name.Scalar()));
    slot = name.Scalar();
  }
  if (count && count_in(count, kMostBoxClasses + 1) != std::ssize(classes))
    refuse(count, fmt::format("nc is {}, but there are {} names", count.Scalar(), classes.size()));
  return classes;
}

/// Where a split may be, best first. A path often starts with folders that the dataset has since been moved out of,
/// and Roboflow's start with a ".." too many.
Paths places_for(const fs::path& folder, const fs::path& base, const fs::path& value) {
  const fs::path whole = (base / value).lexically_normal();
  Paths places;
  const auto add = [&](const fs::path& below) {
    const fs::path place = (folder / below).lexically_normal();
    if (std::ranges::count(places, place) == 0) places.push_back(place);
  };
  if (base.empty() && *value.begin() == "..") add(value.lexically_relative(".."));
  add(whole);
  // A last part alone, such as "images", may well be another split's.
  for (fs::path rest = whole.relative_path(); rest.has_parent_path(); rest = rest.lexically_relative(*rest.begin()))
    add(rest);
  add(value);
  return places;
}

fs::path path_in(const YAML::Node& node) {
  constexpr int kDeepest = 64;
  fs::path path = with_slashes(text_of(node));
  if (std::ranges::count(path.native(), '/') > kDeepest)
    refuse(node, fmt::format("the path has more than {} folders", kDeepest));
  return path;
}

Paths sources_of(const YAML::Node& node, Split split, const fs::path& base, const fs::path& file, Problems& problems) {
  std::vector<YAML::Node> values{node};
  if (node.IsSequence()) values = node.as<std::vector<YAML::Node>>();
  Paths sources;
  for (const YAML::Node& value : values) {
    if (value.IsNull() || path_in(value).empty()) continue;
    std::vector<std::string> tried;
    for (const fs::path& place : places_for(folder_of(file), base, path_in(value))) tried.push_back(place);
    const auto found = std::ranges::find_if(tried, [](const std::string& place) {
      std::error_code error;
      return fs::exists(place, error);
    });
    if (found != tried.end()) {
      sources.emplace_back(*found);
      continue;
    }
    const std::string cause =
        fmt::format("the {} images are not there; tried {}", kSplitNames.at(split), fmt::join(tried, ", "));
    // Exports name a test folder whether or not they have one.
    split == kTest ? problems.note({file, value.Mark().line + 1}, "{}", cause) : refuse(value, cause);
  }
  return sources;
}

YoloConfig config_in(const YAML::Node& root, const fs::path& file, Problems& problems) {
  YoloConfig config{.classes = classes_in(root["names"], root["nc"]), .has_keypoints = root["kpt_shape"].IsDefined()};
  const fs::path base = root["path"] && root["path"].IsScalar() ? path_in(root["path"]) : "";
  for (const auto& entry : root) {
    if (!is_among(entry.first.Scalar(), "train val valid validation test")) continue;
    const Split split = *split_named(entry.first.Scalar());
    config.sources[split] = sources_of(entry.second, split, base, file, problems);
  }
  if (!config.sources[kVal].empty() && config.sources[kVal] == config.sources[kTrain]) {
    problems.note({file}, "its val is its train, so a val is cut from that");
    config.sources[kVal].clear();
  }
  return config;
}

}  // namespace

std::optional<YoloConfig> read_yolo_config(const fs::path& file, Problems& problems) {
  constexpr std::uintmax_t kLargest = 1 << 21;
  if (fs::file_size(file) > kLargest)
    throw InputError("{}: it is past the limit of {} MB", file.string(), kLargest >> 20);
  try {
    const YAML::Node root = YAML::Load(read_text(file, problems));
    if (!root.IsMap() || (!root["names"] && !root["nc"])) return std::nullopt;
    return config_in(root, file, problems);
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: {}", file.string(), error.mark.line + 1, error.msg);
  }
}

}  // namespace shohin
