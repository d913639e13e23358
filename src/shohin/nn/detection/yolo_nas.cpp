#include "shohin/nn/detection/yolo_nas.h"

#include <cmath>

#include "shohin/core/error.h"
#include "shohin/model/summary.h"
#include "shohin/nn/detection/head.h"

namespace shohin {
namespace {

constexpr Index kBins = 17;
constexpr DetectorLayer kLayer{relu};

struct Stage {
  Index channels, bottlenecks, hidden;
  bool keeps_all = false;  // Concatenates every bottleneck's output, and not only the last.
};

struct Design {
  Index stem;
  std::array<Stage, 4> backbone;  // At strides 4 to 32.
  std::array<Stage, 4> neck;      // Up to 16 and 8, and down to 16 and 32.
  std::array<Index, 3> heads;

  Design times(double width) const {
    Design d = *this;
    const auto scale = [&](Index& channels) {
      channels = 4 * std::max<Index>(1, std::lround(static_cast<double>(channels) * width / 4));
    };
    scale(d.stem);
    for (auto* stages : {&d.backbone, &d.neck}) {
      for (Stage& stage : *stages) scale(stage.channels), scale(stage.hidden);
    }
    for (Index& channels : d.heads) scale(channels);
    return d;
  }
};

// clang-format off
// N has about a third of S's channels, in multiples of 16, from which Winograd's algorithm applies. It has fewer bottlenecks,
// since at that width a layer's fixed cost counts.
constexpr Design kN{16, {{{32, 1, 16}, {64, 2, 32}, {128, 2, 48}, {160, 1, 80}}},
                        {{{64, 1, 48}, {48, 1, 32}, {96, 1, 48}, {96, 1, 48}}}, {48, 64, 64}};
constexpr Design kS{48, {{{96, 2, 32}, {192, 3, 64}, {384, 5, 96}, {768, 2, 192}}},
                        {{{192, 2, 64}, {96, 2, 48}, {192, 2, 64}, {384, 2, 64}}}, {64, 128, 256}};
constexpr Design kM{48, {{{96, 2, 64, true}, {192, 3, 128, true}, {384, 5, 256, true}, {768, 2, 384}}},
                        {{{192, 2, 192}, {96, 3, 64}, {192, 2, 192}, {384, 3, 256}}}, {96, 192, 384}};
constexpr Design kL{48, {{{96, 2, 96, true}, {192, 3, 128, true}, {384, 5, 256, true}, {768, 2, 512, true}}},
                        {{{192, 4, 128}, {96, 4, 128}, {192, 4, 128}, {384, 4, 256}}}, {128, 256, 512}};
// clang-format on

/// The quantisation-aware RepVGG block of Chu, Li and Zhang (2022). At stride 1 it adds its input too.
Tensor rep_block(const Scope& s, const Tensor& x, Index channels, Index stride = 1) {
  const Tensor wide =
      batch_norm(s / "wide_bn", conv(s / "wide", x, channels, {.kernel = 3, .stride = stride}), DetectorLayer::kNorm);
  const Tensor sum = wide + conv(s / "narrow", x, channels, {.stride = stride, .bias = true});
  return relu(batch_norm(s / "bn", stride == 1 ? sum + x : sum, DetectorLayer::kNorm));
}

enum class Blocks : std::uint8_t { rep, plain };

/// Half of the work goes through bottlenecks, and half past them (Wang et al., 2020).
Tensor cross_stage(const Scope& s, const Tensor& x, const Stage& stage, Blocks blocks = Blocks::rep) {
  const auto block = [&](const Scope& at, const Tensor& in) {
    return blocks == Blocks::rep ? rep_block(at, in, stage.hidden) : kLayer(at, in, stage.hidden, 3);
  };
  Tensors parts{kLayer(s / "main", x, stage.hidden)};
  for (Index i = 0; i < stage.bottlenecks; ++i) {
    const Tensor in = parts.back();
    const Tensor out = block(s / i / 2, block(s / i / 1, in));
    if (!stage.keeps_all) parts.clear();
    parts.push_back(out + in * (s / i).filled("shortcut", {1}, 1));
  }
  parts.push_back(kLayer(s / "side", x, stage.hidden));
  return kLayer(s / "merge", concat(parts), stage.channels);
}

Tensor backbone_stage(const Scope& s, const Tensor& x, const Stage& stage) {
  return cross_stage(s, rep_block(s / "down", x, stage.channels, 2), stage);
}

/// Mixes the maps of one stride with those of twice and of half that. `deep` is left narrowed, for the way down.
Tensor up_stage(const Scope& s, Tensor& deep, const Tensor& level, const Tensor& fine, const Stage& stage) {
  const Index c = stage.channels;
  deep = kLayer(s / "deep", deep, c);
  const Tensors parts{transposed_conv(s / "grow", deep, c, {.kernel = 2, .stride = 2, .bias = true}),
                      kLayer(s / "level", level, c), kLayer(s / "shrink", kLayer(s / "fine", fine, c), c, 3, 2)};
  return cross_stage(s, kLayer(s / "mix", concat(parts), c), stage);
}

Tensor down_stage(const Scope& s, const Tensor& x, const Tensor& skip, const Stage& stage) {
  return cross_stage(s, concat({kLayer(s / "down", x, stage.channels / 2, 3, 2), skip}), stage, Blocks::plain);
}

/// `maps` are at strides 4 to 32.
Tensor neck_and_heads(const Scope& s, const Tensors& maps, const Design& design, Index classes) {
  const Scope neck = s / "neck";
  Tensor at32 = maps[3];
  Tensor at16 = up_stage(neck / 1, at32, maps[2], maps[1], design.neck[0]);
  Tensors levels{up_stage(neck / 2, at16, maps[1], maps[0], design.neck[1])};
  levels.push_back(down_stage(neck / 3, levels[0], at16, design.neck[2]));
  levels.push_back(down_stage(neck / 4, levels[1], at32, design.neck[3]));
  Tensors grids;
  for (Index i = 0; i < 3; ++i) {
    const Scope head = s / "head" / (i + 1);
    const Index width = design.heads[i];
    const Tensor x = kLayer(head / "stem", levels[i], width);
    const Tensor for_boxes = kLayer(head / "boxes", x, width, 3);
    grids.push_back(grid_output(head, for_boxes, kLayer(head / "classes", x, width, 3), kBins, classes));
  }
  return concat(grids, 2);
}

Tensor yolo_nas(const Scope& s, const Tensor& images, Index classes, const Design& design) {
  check_detector_input(images);
  Tensors maps;
  Tensor x = rep_block(s / "stem", images, design.stem, 2);
  for (Index i = 0; i < 4; ++i) maps.push_back(x = backbone_stage(s / "stage" / (i + 1), x, design.backbone[i]));
  maps[3] = kLayer.pyramid_pool(s / "pool", x);
  return neck_and_heads(s, maps, design, classes);
}

}  // namespace

Tensor yolo_nas_n(const Scope& s, const Tensor& images, Index classes, double width) {
  return yolo_nas(s, images, classes, kN.times(width));
}
Tensor yolo_nas_s(const Scope& s, const Tensor& images, Index classes, double width) {
  return yolo_nas(s, images, classes, kS.times(width));
}
Tensor yolo_nas_m(const Scope& s, const Tensor& images, Index classes, double width) {
  return yolo_nas(s, images, classes, kM.times(width));
}
Tensor yolo_nas_l(const Scope& s, const Tensor& images, Index classes, double width) {
  return yolo_nas(s, images, classes, kL.times(width));
}

Tensor yolo_nas_on(const Scope& s, const Tensor& images, const Tensors& levels, Index classes) {
  check_detector_input(images);
  // Nobody who chose a tiny backbone wants a million parameters on top.
  constexpr double kOwnBackbone = 5e5;
  const double backbone = static_cast<double>(summarise(levels).total.params);
  const Design design = kN.times(std::clamp(std::sqrt(backbone / kOwnBackbone), 0.25, 1.0));
  Tensors maps;
  for (Index i = 0, stride = 4; i < 4; ++i, stride *= 2) {
    const auto level = std::ranges::find_if(levels, [&](const Tensor& t) {
      return t.size(2) * stride == images.size(2) && t.size(3) * stride == images.size(3);
    });
    if (level == levels.end() && maps.empty())
      throw InputError("a detector needs a backbone with maps of a quarter of the image's size, and this one has none");
    maps.push_back(level != levels.end() ? *level
                                         : backbone_stage(s / "stage" / (i + 1), maps.back(), design.backbone[i]));
  }
  return neck_and_heads(s, maps, design, classes);
}

}  // namespace shohin
