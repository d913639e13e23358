// What a model and a dataset agree on: the tasks, and how the samples are cut into splits.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

/// Which of a detector's boxes are given.
struct Suppression {
  float threshold = 0.25F;  // The least score.
  float overlap = 0.6F;     // A box goes if its IoU with a better one is more than this,
  bool by_class = false;    // even if that is of another class, unless this is set.
};

/// What one of a network's outputs means, or one of a dataset's labels.
struct Task {
  enum class Kind : std::uint8_t {
    classification,    // A logit for each class.
    tensor,            // Raw values of any shape. No dataset has this kind.
    regression,        // One number.
    dense_regression,  // `channels` numbers for each pixel.
    segmentation,      // A class for each pixel.
    detection,         // Boxes, each of a class.
  };
  static constexpr std::array kKindNames{"classification",   "tensor",       "regression",
                                         "dense_regression", "segmentation", "detection"};

  std::string name = "class";
  std::vector<std::string> classes;
  Kind kind = Kind::classification;
  Index channels = 1;
  Suppression suppression{};

  const char* kind_name() const { return kKindNames.at(static_cast<std::size_t>(kind)); }
  bool is_dense() const { return kind == Kind::dense_regression || kind == Kind::segmentation; }
  bool has_boxes() const { return kind == Kind::detection; }
  bool has_classes() const {
    return kind == Kind::classification || kind == Kind::segmentation || kind == Kind::detection;
  }
};

enum Split : std::uint8_t { kTrain, kVal, kTest };
inline constexpr std::array kSplitNames{"train", "val", "test"};

/// How the splits that some data lacks are cut.
struct Cut {
  double val_fraction = 0.1;  // Of `train` where the data has no `val`; of everything where it has no splits.
  std::string group;          // A table's column. Rows that have the same value in it stay together.
  /// Left by an earlier cut. With these few keys, each of its samples gets the same split again, whatever was added.
  std::map<std::uint64_t, Split> pins;

  bool operator==(const Cut&) const = default;
};

}  // namespace shohin
