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

}  // namespace

Array assign_anchors(const Array& points, const Array& logits, const Array& distances, const Array& truths) {
  const Index anchors = logits.shape[2];
  Array targets({logits.shape[0], 6, anchors});
  for (Index n = 0; n < logits.shape[0]; ++n) {
    Index objects = 0;
    while (objects < truths.shape[2] && truths[{n, 4, objects}] >= 0) ++objects;
    const auto reaches = [&](Index g, Index a) {
      return Corners{points[{0, 0, a}] - truths[{n, 0, g}], points[{0, 1, a}] - truths[{n, 1, g}],
                     truths[{n, 2, g}] - points[{0, 0, a}], truths[{n, 3, g}] - points[{0, 1, a}]};
    };
    Array iou({objects, anchors});
    Array alignment({objects, anchors});
    std::vector<Indices> claimants(anchors);
    for (Index g = 0; g < objects; ++g) {
      Indices inside;
      for (Index a = 0; a < anchors; ++a) {
        Corners predicted{};
        for (Index side = 0; side < 4; ++side)
          predicted[side] =
              points[{0, side % 2, a}] + (side < 2 ? -1 : 1) * distances[{n, side, a}] * points[{0, 2, a}];
        iou[{g, a}] = iou_of(predicted, {truths[{n, 0, g}], truths[{n, 1, g}], truths[{n, 2, g}], truths[{n, 3, g}]});
        alignment[{g, a}] =
            std::pow(iou[{g, a}], 6) / (1 + std::exp(-logits[{n, static_cast<Index>(truths[{n, 4, g}]), a}]));
        if (std::ranges::min(reaches(g, a)) > 1e-9) inside.push_back(a);
      }
      std::ranges::stable_sort(inside, {}, [&](Index a) { return -alignment[{g, a}]; });
      inside.resize(std::min<std::size_t>(inside.size(), 13));
      for (const Index a : inside) claimants[a].push_back(g);
    }

    Indices all(objects);
    std::iota(all.begin(), all.end(), 0);
    std::vector<Indices> owned(objects);
    for (Index a = 0; a < anchors; ++a) {
      targets[{n, 0, a}] = -1;
      if (!claimants[a].empty())
        owned[std::ranges::max(claimants[a].size() > 1 ? all : claimants[a], {}, [&](Index g) { return iou[{g, a}]; })]
            .push_back(a);
    }
    for (Index g = 0; g < objects; ++g) {
      const auto peak = [&](const Array& of) {
        return of[{g, std::ranges::max(owned[g], {}, [&](Index a) { return of[{g, a}]; })}];
      };
      for (const Index a : owned[g]) {
        targets[{n, 0, a}] = truths[{n, 4, g}];
        targets[{n, 1, a}] = alignment[{g, a}] / (peak(alignment) + 1e-9) * peak(iou);
        for (Index side = 0; side < 4; ++side) targets[{n, 2 + side, a}] = reaches(g, a)[side] / points[{0, 2, a}];
      }
    }
  }
  return targets;
}

}  // namespace shohin::kernels::reference
