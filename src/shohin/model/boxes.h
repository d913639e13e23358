// From a detector's output to boxes. Evaluation, prediction and the runtime all decode here.
//
// The output is [batch, 4 * bins + classes, anchors]. The anchors are the cells of three grids, row by row. Each has
// logits over its distance in strides to the left, top, right and bottom of its box, and then a logit for each class.
#pragma once

#include <algorithm>
#include <span>

#include "shohin/model/preprocessing.h"
#include "shohin/model/task.h"

namespace shohin {

inline constexpr std::array<Index, 3> kStrides{8, 16, 32};
inline constexpr Index kMostDetections = 1000;
/// mAP counts detections down to this score.
inline constexpr float kLowestScore = 0.001F;

struct Detection {
  float left, top, right, bottom;
  Index label;
  float score;
};

/// For anything that has those four sides.
float area_of(const auto& box) { return std::max(0.0F, box.right - box.left) * std::max(0.0F, box.bottom - box.top); }
float shared_area(const auto& a, const auto& b) {
  return area_of(Detection{std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                           std::min(a.bottom, b.bottom)});
}

/// Three rows: each anchor's x, its y and its stride, in pixels.
std::vector<float> anchor_points(ImageSize);

/// From the network's input to the pixels of the image that was placed there, and clipped to them.
Detection in_image(Detection, const Placement&, ImageSize image);

class BoxDecoder {
 public:
  /// Takes all the memory that it needs. `channels` are the output's.
  BoxDecoder(const Task&, ImageSize, Index channels);

  /// One image's boxes with at least this score, the best first, after non-maximum suppression. They are in the pixels
  /// of the network's input, and valid until the next call. Throws a std::range_error on what is not a number.
  std::span<Detection> decode(std::span<const float> output, float threshold);

 private:
  struct Candidate {
    float logit;
    std::int32_t anchor, label;
  };

  void find_candidates(std::span<const float> logits, float threshold);
  Detection box_of(const Candidate&, std::span<const float> output) const;

  Suppression suppression_;
  Index classes_, bins_;
  std::vector<float> points_, best_logits_;
  std::vector<Candidate> candidates_;
  std::vector<Detection> kept_;
};

}  // namespace shohin
