// How well a detector does, by COCO's rules (Lin et al., 2014).
#pragma once

#include "shohin/datasets/sample.h"
#include "shohin/model/boxes.h"

namespace shohin {

/// What became of one class's images, pixels or objects.
struct ClassTally {
  Index labelled = 0, answered = 0, correct = 0;

  // NaN where there is nothing to divide by.
  double recall() const { return static_cast<double>(correct) / static_cast<double>(labelled); }
  double precision() const { return static_cast<double>(correct) / static_cast<double>(answered); }
  double iou() const { return static_cast<double>(correct) / static_cast<double>(labelled + answered - correct); }
};

/// Means are over the classes that have objects, and 0 if none has. A crowd or a difficult object need not be found,
/// and finding it counts for nothing.
class BoxScore {
 public:
  static constexpr int kOverlaps = 10;  // The IoUs that a match needs: 0.5, 0.55 and so on.
  static constexpr int kRecalls = 101;
  static constexpr std::size_t kMostOfAClass = 100;  // That count in an image.

  struct Summary {
    double precision = 0, recall = 0, f1 = 0;
  };

  explicit BoxScore(std::size_t classes) : classes_(classes) {}

  /// Both are in the same units, and the detections sorted, the best first. Returns the image's false and missed boxes
  /// at this threshold.
  Index add(std::span<const Box> truths, std::span<const Detection>, float threshold = 0);

  /// The best precision at each recall of 0, 0.01 and so on, or more. Empty if the class has no objects.
  std::vector<double> precisions(Index label, int overlap = 0) const;
  /// NaN if the class has no objects.
  double average_precision(Index label, int overlap = 0) const;
  /// Over the first few overlaps: 1 for mAP50, and all for COCO's mAP.
  double mean_average_precision(int overlaps) const;

  // These match at an IoU of 0.5.

  std::vector<ClassTally> tallies(float threshold) const;
  Summary at(float threshold) const;
  /// The hundredth with the best F1, and of equal ones the middle.
  float best_threshold() const;

 private:
  /// A bit for each overlap.
  struct Outcome {
    float score;
    std::uint16_t correct = 0, ignored = 0;
  };
  struct Class {
    Index objects = 0;
    std::vector<Outcome> outcomes;
  };

  static void match(std::span<const Box> truths, std::span<const Detection>, Class&);

  std::vector<Class> classes_;
};

}  // namespace shohin
