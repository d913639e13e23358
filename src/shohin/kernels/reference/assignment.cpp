#include "shohin/kernels/reference/assignment.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shohin::kernels::reference {
namespace {

using Corners = std::array<double, 4>;

double area(const Corners& c) { return std::max(0.0, c[2] - c[0]) * std::max(0.0, c[3] - c[1]); }

double iou_of(const Corners& a, const Corners& b) {
  const double shared = area({std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
  return shared / (area(a) + area(b) - shared + 1e-9);
}

struct Scene {
  const Array &points, &logits, &distances, &truths;
  Index n;

  Index anchors() const { return logits.shape[2]; }
  Index objects() const {
    Index count = 0;
    while (count < truths.shape[2] && truths[{n, 4, count}] >= 0) ++count;
    return count;
  }

  Corners reaches(Index g, Index a) const {
    return {points[{0, 0, a}] - truths[{n, 0, g}], points[{0, 1, a}] - truths[{n, 1, g}],
            truths[{n, 2, g}] - points[{0, 0, a}], truths[{n, 3, g}] - points[{0, 1, a}]};
  }

  double iou(Index g, Index a) const {
    Corners predicted{};
    for (Index side = 0; side < 4; ++side)
      predicted[side] = points[{0, side % 2, a}] + (side < 2 ? -1 : 1) * distances[{n, side, a}] * points[{0, 2, a}];
    return iou_of(predicted, {truths[{n, 0, g}], truths[{n, 1, g}], truths[{n, 2, g}], truths[{n, 3, g}]});
  }

  double alignment(Index g, Index a) const {
    return std::pow(iou(g, a), 6) / (1 + std::exp(-logits[{n, static_cast<Index>(truths[{n, 4, g}]), a}]));
  }

  /// The anchors of each object.
  std::vector<Indices> owned() const {
    Indices all(objects());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Indices> claimants(anchors());
    for (const Index g : all) {
      Indices inside;
      for (Index a = 0; a < anchors(); ++a) {
        if (std::ranges::min(reaches(g, a)) > 1e-9) inside.push_back(a);
      }
      std::ranges::stable_sort(inside, {}, [&](Index a) { return -alignment(g, a); });
      inside.resize(std::min<std::size_t>(inside.size(), 13));
      for (const Index a : inside) claimants[a].push_back(g);
    }
    std::vector<Indices> result(all.size());
    for (Index a = 0; a < anchors(); ++a) {
      if (!claimants[a].empty())
        result[std::ranges::max(claimants[a].size() > 1 ? all : claimants[a], {}, [&](Index g) { return iou(g, a); })]
            .push_back(a);
    }
    return result;
  }
};

}  // namespace

Array assign_anchors(const Array& points, const Array& logits, const Array& distances, const Array& truths) {
  Array targets =
      generate({logits.shape[0], 6, logits.shape[2]}, [](const Indices& at) { return at[1] == 0 ? -1 : 0; });
  for (Index n = 0; n < logits.shape[0]; ++n) {
    const Scene scene{points, logits, distances, truths, n};
    for (Index g = 0; const Indices& anchors : scene.owned()) {
      double best_alignment = 0;
      double best_iou = 0;
      for (const Index a : anchors) {
        best_alignment = std::max(best_alignment, scene.alignment(g, a));
        best_iou = std::max(best_iou, scene.iou(g, a));
      }
      for (const Index a : anchors) {
        targets[{n, 0, a}] = truths[{n, 4, g}];
        targets[{n, 1, a}] = scene.alignment(g, a) / (best_alignment + 1e-9) * best_iou;
        for (Index side = 0; side < 4; ++side)
          targets[{n, 2 + side, a}] = scene.reaches(g, a)[side] / points[{0, 2, a}];
      }
      ++g;
    }
  }
  return targets;
}

}  // namespace shohin::kernels::reference
