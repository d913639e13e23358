// Files named point_P_view_V_domain_TASK.png, in a folder for each task and each building, nested either way.
#include <algorithm>
#include <map>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/readers/dense_tasks.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDomain = "_domain_";
constexpr std::uint16_t kNoDepth = 0xffff;

bool has_taskonomy_name(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("point_") && name.find(kDomain) != std::string::npos;
}

/// Looks only along the first folders, so that other datasets are not listed in vain.
bool leads_to_views(const Folder& folder, int depth) {
  if (std::ranges::any_of(folder.files, has_taskonomy_name)) return true;
  return depth > 0 && !folder.folders.empty() && leads_to_views(Folder(folder.folders[0]), depth - 1);
}

struct Name {
  std::string domain, task, building, view;
};

/// The task's folder is the one that is named most like the domain, as "reshade" is for "reshading". The others say
/// which building it is.
Name name_of(const fs::path& file, const fs::path& root) {
  const std::string stem = file.stem();
  const std::size_t at = stem.find(kDomain);
  Name name{.domain = stem.substr(at + kDomain.size()), .view = stem.substr(0, at)};
  const fs::path below = file.lexically_relative(root).parent_path();
  const auto likeness = [&](const fs::path& part) {
    return std::ranges::mismatch(name.domain, part.native()).in1 - name.domain.begin();
  };
  const auto own = std::ranges::max_element(below, {}, likeness);
  const bool has_folder = own != below.end() && likeness(*own) >= 3;
  name.task = has_folder ? own->native() : name.domain;
  for (auto part = below.begin(); part != below.end(); ++part) {
    if (!has_folder || part != own) name.building += part->native() + "/";
  }
  return name;
}

}  // namespace

std::optional<Dataset> read_taskonomy(const Folder& root, const Wanted& wanted) {
  constexpr int kDeepest = 5;
  if (!leads_to_views(root, kDeepest)) return std::nullopt;
  Dataset dataset{.format = "Taskonomy", .is_split = false};
  using View = std::pair<std::string, std::string>;
  std::map<View, fs::path> photos;
  std::map<std::string, std::map<View, fs::path>> labels;
  Paths others;
  for (fs::path& file : images_below(root.path)) {
    if (!has_taskonomy_name(file)) {
      others.push_back(std::move(file));
      continue;
    }
    const Name name = name_of(file, root.path);
    const auto [entry, fresh] =
        (name.domain == "rgb" ? photos : labels[name.task]).emplace(View{name.building, name.view}, file);
    if (!fresh) dataset.problems.error({file}, "{} is of the same view and task", entry->second.string());
  }
  if (photos.empty() || labels.empty())
    throw InputError("{}: Taskonomy needs the rgb folder and at least one other", root.path.string());
  note_left_out(others, "not named point_P_view_V_domain_TASK", dataset.problems);

  std::array<std::vector<View>, kSplitNames.size()> views;
  for (const auto& [view, file] : photos) {
    const std::optional<Split> split = split_along(file.parent_path(), root.path);
    dataset.is_split |= split.has_value();
    dataset.splits[split.value_or(kTrain)].push_back({.file = file, .group = "./" + view.first});
    views[split.value_or(kTrain)].push_back(view);
  }
  std::vector<DenseFiles> tasks;
  for (auto& [name, files] : labels) {
    DenseFiles& task = tasks.emplace_back(DenseFiles{name});
    if (!has_word(name, "semantic")) task.kind = Task::Kind::dense_regression;
    if (has_word(name, "depth")) task.invalid = kNoDepth;
    for (const auto& of_split : views) {
      for (const View& view : of_split) {
        auto entry = files.extract(view);
        task.paths.push_back(entry ? entry.mapped() : "");
      }
    }
    Paths orphans;
    for (const auto& [view, file] : files) orphans.push_back(file);
    note_left_out(orphans, "labels of no image", dataset.problems);
  }
  add_dense_tasks(dataset, std::move(tasks), wanted);
  return dataset;
}

}  // namespace shohin
