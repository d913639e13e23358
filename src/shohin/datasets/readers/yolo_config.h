// A YOLO dataset's data.yaml: the names of its classes, and where the images of each split are.
#pragma once

#include <array>

#include "shohin/datasets/folder.h"

namespace shohin {

inline constexpr Index kMostBoxClasses = 100'000;

struct YoloConfig {
  std::vector<std::string> classes;               // Empty if nothing names or counts them.
  std::array<Paths, kSplitNames.size()> sources;  // Folders, or text files that list images.
  bool has_keypoints = false;                     // Rows then go on after their box.
};

/// Nothing if the file has neither `names` nor `nc`. Throws an InputError with the paths tried if a split is not found.
std::optional<YoloConfig> read_yolo_config(const std::filesystem::path&, Problems&);

}  // namespace shohin
