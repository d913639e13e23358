#include "shohin/nn/detection/baselines.h"

#include "shohin/nn/detection/head.h"
#include "shohin/nn/parts.h"

namespace shohin {
namespace {

constexpr Index kBins = 16;
constexpr DetectorLayer kLayer{silu};

struct Stage {
  Index channels, bottlenecks = 1;
  bool shortcuts = false;
};

Tensor bottleneck(const Scope& s, const Tensor& x, Index first_kernel, bool shortcut) {
  const Tensor y = kLayer(s / 2, kLayer(s / 1, x, x.size(1), first_kernel), x.size(1), 3);
  return shortcut ? y + x : y;
}

/// Its first layer is two of half the width, which is the same as one whose output is split.
Tensor c2f(const Scope& s, const Tensor& x, const Stage& stage) {
  Tensors parts{kLayer(s / "side", x, stage.channels / 2), kLayer(s / "main", x, stage.channels / 2)};
  for (Index i = 0; i < stage.bottlenecks; ++i) parts.push_back(bottleneck(s / i, parts.back(), 3, stage.shortcuts));
  return kLayer(s / "merge", concat(parts), stage.channels);
}

Tensor c3(const Scope& s, const Tensor& x, const Stage& stage) {
  Tensor y = kLayer(s / "main", x, stage.channels / 2);
  for (Index i = 0; i < stage.bottlenecks; ++i) y = bottleneck(s / i, y, 1, stage.shortcuts);
  return kLayer(s / "merge", concat({y, kLayer(s / "side", x, stage.channels / 2)}), stage.channels);
}

struct Design {
  Tensor (*stage)(const Scope&, const Tensor&, const Stage&);
  Index stem_kernel;
  std::array<Index, 4> bottlenecks;
  bool narrows_on_the_way_up;
};

Tensor detector(const Scope& s, const Tensor& images, Index classes, double width, const Design& design) {
  check_detector_input(images);
  Tensors maps;
  Tensor x = kLayer(s / "stem", images, scaled(16, width), design.stem_kernel, 2);
  for (Index i = 0; i < 4; ++i) {
    const Scope stage = s / "stage" / (i + 1);
    x = kLayer(stage / "down", x, 2 * x.size(1), 3, 2);
    maps.push_back(x = design.stage(stage, x, {x.size(1), design.bottlenecks[i], true}));
  }
  maps[3] = kLayer.pyramid_pool(s / "pool", x);
  const std::array widths{maps[1].size(1), maps[2].size(1), maps[3].size(1)};
  for (const Index i : {2, 1}) {
    const Scope up = s / "neck" / (3 - i);
    if (design.narrows_on_the_way_up) maps[i + 1] = kLayer(up / "deep", maps[i + 1], widths[i - 1]);
    maps[i] = design.stage(up, concat({upsample(maps[i + 1], 2), maps[i]}), {widths[i - 1]});
  }
  for (const Index i : {2, 3}) {
    const Scope down = s / "neck" / (i + 1);
    maps[i] =
        design.stage(down, concat({kLayer(down / "down", maps[i - 1], widths[i - 2], 3, 2), maps[i]}), {widths[i - 1]});
  }
  Tensors grids;
  for (Index i = 1; i < 4; ++i) {
    const auto tower = [&](const Scope& at, Index channels) {
      return kLayer(at / 2, kLayer(at / 1, maps[i], channels, 3), channels, 3);
    };
    const Scope head = s / "head" / i;
    const Tensor for_boxes = tower(head / "boxes", 4 * kBins);
    grids.push_back(
        grid_output(head, for_boxes, tower(head / "classes", std::clamp<Index>(classes, 64, 100)), kBins, classes));
  }
  return concat(grids, 2);
}

}  // namespace

Tensor yolov8n(const Scope& s, const Tensor& images, Index classes, double width) {
  return detector(s, images, classes, width, {c2f, 3, {1, 2, 2, 1}, false});
}

Tensor yolov5n(const Scope& s, const Tensor& images, Index classes, double width) {
  return detector(s, images, classes, width, {c3, 6, {1, 2, 3, 1}, true});
}

}  // namespace shohin
