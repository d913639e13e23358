// Labelled images as a reader finds them, before any file is decoded.
#pragma once

#include <array>
#include <string>

#include "shohin/core/host.h"
#include "shohin/model/image.h"

namespace shohin {

struct Sample {
  std::string file;  // An image file. If empty, the sample came from an archive and `image` holds it.
  Image image;
  Index label = 0;
};

using Samples = std::vector<Sample>;

enum Split : std::uint8_t { kTrain, kVal, kTest };
inline constexpr std::array kSplitNames{"train", "val", "test"};

struct Dataset {
  std::string format;
  std::vector<std::string> classes;
  std::array<Samples, kSplitNames.size()> splits;
  bool is_split = true;            // If not, everything is in `splits[kTrain]`.
  bool has_own_val = false;        // As opposed to one that was cut.
  bool may_flip = false;           // A known set, whose labels hold for mirror images.
  std::vector<std::string> notes;  // What the user should know, such as files that were left out.
};

struct DataOptions {
  double val_fraction = 0.1;  // Of `train` where the data has no `val`; of everything where it has no splits.
  int threads = available_cores();
};

/// Reads a folder in any known layout, or "builtin:digits", and cuts the splits that it lacks.
Dataset open_dataset(const std::string& location, const DataOptions& = {});

/// Renumbers the labels as in `classes`, matching by name. Throws if a class with samples is not among them.
void relabel(Dataset&, const std::vector<std::string>& classes);

}  // namespace shohin
