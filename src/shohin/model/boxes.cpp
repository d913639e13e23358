#include "shohin/model/boxes.h"

#include <cmath>

#include "shohin/model/decoding.h"

namespace shohin {

std::vector<float> anchor_points(ImageSize size) {
  std::vector<float> points;
  for (int row = 0; row < 3; ++row) {
    for (const Index stride : kStrides) {
      for (Index y = stride / 2; y < size.height; y += stride) {
        for (Index x = stride / 2; x < size.width; x += stride)
          points.push_back(static_cast<float>(row == 0 ? x : row == 1 ? y : stride));
      }
    }
  }
  return points;
}

Detection in_image(Detection box, const Placement& place, ImageSize image) {
  const auto along = [](float at, Index start, Index placed, Index whole) {
    return std::clamp((at - static_cast<float>(start)) / static_cast<float>(placed), 0.0F, 1.0F) *
           static_cast<float>(whole);
  };
  for (float* x : {&box.left, &box.right}) *x = along(*x, place.left, place.size.width, image.width);
  for (float* y : {&box.top, &box.bottom}) *y = along(*y, place.top, place.size.height, image.height);
  return box;
}

BoxDecoder::BoxDecoder(const Task& task, ImageSize size, Index channels)
    : suppression_(task.suppression),
      classes_(std::ssize(task.classes)),
      bins_((channels - classes_) / 4),
      points_(anchor_points(size)),
      best_logits_(points_.size() / 3) {
  candidates_.reserve(best_logits_.size() * (suppression_.by_class ? classes_ : 1));
  kept_.reserve(kMostDetections);
}

void BoxDecoder::find_candidates(std::span<const float> logits, float threshold) {
  const Index anchors = std::ssize(best_logits_);
  const float least = std::log(threshold / (1 - threshold));
  // Few anchors pass, so a first pass that vectorises rules out the rest.
  float* const best = best_logits_.data();
  std::copy_n(logits.begin(), anchors, best);
  for (const float* row = logits.data() + anchors; row != logits.data() + logits.size(); row += anchors) {
    for (Index a = 0; a < anchors; ++a)
      best[a] = (best[a] < row[a] ? row[a] : best[a]) + 0 * row[a];  // The product keeps a NaN.
  }
  require_finite(best_logits_);
  candidates_.clear();
  for (std::int32_t a = 0; a < anchors; ++a) {
    for (std::int32_t label = 0; best[a] >= least && label < classes_; ++label) {
      const float logit = logits[label * anchors + a];
      if (logit < (suppression_.by_class ? least : best[a])) continue;
      candidates_.push_back({logit, a, label});
      if (!suppression_.by_class) break;
    }
  }
  std::ranges::sort(candidates_, {}, [](const Candidate& c) { return std::tuple(-c.logit, c.anchor, c.label); });
}

Detection BoxDecoder::box_of(const Candidate& candidate, std::span<const float> output) const {
  const Index anchors = std::ssize(best_logits_);
  const float* const point = &points_[candidate.anchor];
  std::array<float, 4> sides{};
  for (Index side = 0; side < 4; ++side) {
    const auto logit = [&](Index bin) { return output[(side * bins_ + bin) * anchors + candidate.anchor]; };
    float largest = logit(0);
    for (Index bin = 1; bin < bins_; ++bin) largest = std::max(largest, logit(bin));
    float total = 0;
    float weighted = 0;
    for (Index bin = 0; bin < bins_; ++bin) {
      const float chance = std::exp(logit(bin) - largest);
      total += chance;
      weighted += chance * static_cast<float>(bin);
    }
    sides[side] = point[side % 2 * anchors] + (side < 2 ? -weighted : weighted) / total * point[2 * anchors];
  }
  require_finite(sides);
  return {sides[0], sides[1], sides[2], sides[3], candidate.label, 1 / (1 + std::exp(-candidate.logit))};
}

std::span<Detection> BoxDecoder::decode(std::span<const float> output, float threshold) {
  find_candidates(output.last(classes_ * best_logits_.size()), threshold);
  kept_.clear();
  for (const Candidate& candidate : candidates_) {
    const Detection box = box_of(candidate, output);
    const auto hides_it = [&](const Detection& better) {
      if (suppression_.by_class && better.label != box.label) return false;
      const float shared = shared_area(better, box);
      return shared > suppression_.overlap * (area_of(better) + area_of(box) - shared);
    };
    if (std::ranges::none_of(kept_, hides_it)) kept_.push_back(box);
    if (std::ssize(kept_) == kMostDetections) break;
  }
  return kept_;
}

}  // namespace shohin
