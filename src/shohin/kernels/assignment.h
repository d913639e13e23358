// Task-aligned assignment (Feng et al., 2021): which object each of a detector's anchors should learn, and how surely.
// It has four stages, in each of which all elements are independent, so every back end runs these same functions.
#pragma once

#include <cmath>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

inline constexpr int kCandidatesPerObject = 13;

struct Assignment {
  /// Each one's result, with its rows. The first and the third have a column for each object, the others for each
  /// anchor.
  enum Stage : std::uint8_t {
    kCandidates,  // The best aligned anchors inside the object, or -1.
    kOwners,      // The object or -1, the alignment, the IoU.
    kPeaks,       // The largest alignment and IoU among the anchors that it owns.
    kTargets,     // The class or -1, the score to learn, and the distances to the four sides in strides.
    kStages,
  };

  Stage stage;
  Index batch, lanes, anchors, objects, classes;
  const float* points;     // [3][anchors]: x, y and stride, in pixels.
  const float* logits;     // [batch, classes, anchors]
  const float* distances;  // [batch, 4, anchors]: predicted, in strides.
  const float* truths;     // [batch, 5, objects]: left, top, right, bottom and class. After the last, the class is -1.
  const float* earlier[kTargets];  // The results of the stages before.
  float* result;

  SHOHIN_ON_ANY_DEVICE Index columns() const { return stage == kCandidates || stage == kPeaks ? objects : anchors; }
  SHOHIN_ON_ANY_DEVICE Index rows() const {
    return stage == kCandidates ? kCandidatesPerObject : stage == kOwners ? 3 : stage == kPeaks ? 2 : 6;
  }
};

/// One image's part of a tensor of three axes.
template <class Float>
struct ImageRows {
  Float* first;
  Index row_step, column_step;

  SHOHIN_ON_ANY_DEVICE Float& operator()(Index row, Index column) const {
    return first[row * row_step + column * column_step];
  }
};

class ImageAssigner {
 public:
  SHOHIN_ON_ANY_DEVICE ImageAssigner(const Assignment& a, Index image)
      : a_(a),
        group_(image / a.lanes),
        lane_(image % a.lanes),
        truths_(rows_of(a.truths, a.objects)),
        out_(rows_of(a.result, a.columns())) {}

  SHOHIN_ON_ANY_DEVICE void find_candidates(Index object) const {
    float best[kCandidatesPerObject];
    for (int k = 0; k < kCandidatesPerObject; ++k) best[k] = out_(k, object) = -1;
    for (Index anchor = 0; exists(object) && anchor < a_.anchors; ++anchor) {
      if (!is_inside(anchor, object)) continue;
      const float value = alignment(anchor, object, overlap(anchor, object));
      int k = kCandidatesPerObject - 1;
      if (!(value > best[k])) continue;
      for (; k > 0 && value > best[k - 1]; --k) best[k] = best[k - 1], out_(k, object) = out_(k - 1, object);
      best[k] = value;
      out_(k, object) = static_cast<float>(anchor);
    }
  }

  /// An anchor that several objects claim goes to the one that its box overlaps most, be that a claimant or not.
  SHOHIN_ON_ANY_DEVICE void find_owner(Index anchor) const {
    const auto candidates = rows_of(a_.earlier[Assignment::kCandidates], a_.objects);
    Index owner = -1;
    Index claims = 0;
    for (Index object = 0; exists(object); ++object) {
      if (!is_inside(anchor, object)) continue;
      for (int k = 0; k < kCandidatesPerObject; ++k) {
        if (candidates(k, object) == static_cast<float>(anchor)) owner = object, ++claims;
      }
    }
    float iou = claims == 1 ? overlap(anchor, owner) : -1;
    for (Index object = 0; claims > 1 && exists(object); ++object) {
      if (const float other = overlap(anchor, object); other > iou) iou = other, owner = object;
    }
    out_(0, anchor) = static_cast<float>(owner);
    out_(1, anchor) = owner < 0 ? 0 : alignment(anchor, owner, iou);
    out_(2, anchor) = iou;
  }

  SHOHIN_ON_ANY_DEVICE void find_peaks(Index object) const {
    const auto owners = rows_of(a_.earlier[Assignment::kOwners], a_.anchors);
    out_(0, object) = out_(1, object) = 0;
    for (Index anchor = 0; exists(object) && anchor < a_.anchors; ++anchor) {
      if (owners(0, anchor) != static_cast<float>(object)) continue;
      for (int row = 0; row < 2; ++row) out_(row, object) = most(out_(row, object), owners(row + 1, anchor));
    }
  }

  SHOHIN_ON_ANY_DEVICE void write_target(Index anchor) const {
    const auto owners = rows_of(a_.earlier[Assignment::kOwners], a_.anchors);
    const auto peaks = rows_of(a_.earlier[Assignment::kPeaks], a_.objects);
    const auto object = static_cast<Index>(owners(0, anchor));
    out_(0, anchor) = object < 0 ? -1 : truths_(4, object);
    out_(1, anchor) = object < 0 ? 0 : owners(1, anchor) / (peaks(0, object) + 1e-9F) * peaks(1, object);
    for (int side = 0; side < 4; ++side)
      out_(2 + side, anchor) = object < 0 ? 0 : reach(anchor, object, side) / stride(anchor);
  }

 private:
  template <class Float>
  SHOHIN_ON_ANY_DEVICE ImageRows<Float> rows_of(Float* tensor, Index columns) const {
    return {tensor + group_ * columns * a_.lanes + lane_, a_.batch * columns, a_.lanes};
  }
  SHOHIN_ON_ANY_DEVICE static float most(float a, float b) { return a > b ? a : b; }
  SHOHIN_ON_ANY_DEVICE static float least(float a, float b) { return a < b ? a : b; }

  SHOHIN_ON_ANY_DEVICE bool exists(Index object) const { return object < a_.objects && truths_(4, object) >= 0; }
  SHOHIN_ON_ANY_DEVICE float stride(Index anchor) const { return a_.points[2 * a_.anchors + anchor]; }

  /// From the anchor outward to a side of the object, in pixels.
  SHOHIN_ON_ANY_DEVICE float reach(Index anchor, Index object, int side) const {
    const float offset = truths_(side, object) - a_.points[side % 2 * a_.anchors + anchor];
    return side < 2 ? -offset : offset;
  }

  SHOHIN_ON_ANY_DEVICE bool is_inside(Index anchor, Index object) const {
    return least(least(reach(anchor, object, 0), reach(anchor, object, 1)),
                 least(reach(anchor, object, 2), reach(anchor, object, 3))) > 1e-9F;
  }

  /// The IoU of the anchor's predicted box with the object.
  SHOHIN_ON_ANY_DEVICE float overlap(Index anchor, Index object) const {
    const auto distances = rows_of(a_.distances, a_.anchors);
    float shared = 1;
    float predicted = 1;
    float labelled = 1;
    for (int axis = 0; axis < 2; ++axis) {
      const float before = distances(axis, anchor) * stride(anchor);
      const float after = distances(axis + 2, anchor) * stride(anchor);
      shared *= most(0, least(before, reach(anchor, object, axis)) + least(after, reach(anchor, object, axis + 2)));
      predicted *= before + after;
      labelled *= truths_(axis + 2, object) - truths_(axis, object);
    }
    return shared / (predicted + labelled - shared + 1e-9F);
  }

  SHOHIN_ON_ANY_DEVICE float alignment(Index anchor, Index object, float iou) const {
    const auto label = static_cast<Index>(least(truths_(4, object), static_cast<float>(a_.classes - 1)));
    const float cube = iou * iou * iou;
    return cube * cube / (1 + std::exp(-rows_of(a_.logits, a_.anchors)(label, anchor)));
  }

  const Assignment& a_;
  Index group_, lane_;
  ImageRows<const float> truths_;
  ImageRows<float> out_;
};

/// For each `i` below `batch * columns()`.
SHOHIN_ON_ANY_DEVICE void compute(const Assignment& a, Index i) {
  const ImageAssigner image(a, i % a.batch);
  const Index column = i / a.batch;
  switch (a.stage) {
    case Assignment::kCandidates: return image.find_candidates(column);
    case Assignment::kOwners: return image.find_owner(column);
    case Assignment::kPeaks: return image.find_peaks(column);
    default: return image.write_target(column);
  }
}

}  // namespace shohin::kernels
