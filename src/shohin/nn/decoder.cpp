#include "shohin/nn/decoder.h"

#include <algorithm>
#include <unordered_set>

#include "shohin/core/error.h"
#include "shohin/core/graph.h"
#include "shohin/core/op.h"
#include "shohin/nn/layers.h"

namespace shohin {
namespace {

Index area(const Tensor& maps) { return maps.size(2) * maps.size(3); }

/// The maps that are computed from the images on the way to `features`, in order.
Tensors maps_behind(const Tensor& features) {
  std::unordered_set<const Node*> from_images;
  const auto is_from_images = [&](const Tensor& t) { return t && from_images.contains(&t.node()); };
  Tensors maps;
  for (const Tensor& t : ancestors({features})) {
    const Node& node = t.node();
    if (node.op ? std::ranges::none_of(node.inputs, is_from_images) : node.variable != nullptr) continue;
    from_images.insert(&node);
    if (node.op && t.rank() == 4) maps.push_back(t);
  }
  return maps;
}

}  // namespace

Tensors pyramid(const Tensor& features) {
  Tensors levels;
  for (const Tensor& maps : maps_behind(features)) {
    while (!levels.empty() && area(levels.back()) <= area(maps)) levels.pop_back();
    levels.push_back(maps);
  }
  return levels;
}

Tensor decoder(const Scope& s, const Tensor& features) {
  // Fine maps are large, so they get few channels. Each coarser level may have twice as many.
  constexpr Index kFewest = 16;
  constexpr Index kFinest = 32;
  constexpr Index kMost = 128;
  const Tensors levels = pyramid(features);
  if (levels.empty()) throw InputError("a dense task needs a network that has maps, and this one has none");
  Tensor x = levels.back();
  for (Index i = std::ssize(levels) - 2; i >= 0; --i) {
    const Scope level = s / (i + 1);
    const Index channels = std::clamp(levels[i].size(1), kFewest, std::min(kMost, kFinest << std::min<Index>(i, 8)));
    x = enlarged_like(conv(level / "up", x, channels), levels[i]) + conv(level / "skip", levels[i], channels);
    x = relu(conv_bn(level / "mix", relu(batch_norm(level / "bn", x)), channels, {.kernel = 3}));
  }
  return x;
}

Tensor deepest_maps(const Tensor& maps) {
  const Tensors before = maps_behind(maps);
  const auto enlarges = [](const Tensor& t) { return made_by(t, "transposed_convolution"); };
  const auto first = std::ranges::find_if(before, enlarges);
  return first == before.end() ? maps : first->node().inputs[0];
}

Tensor enlarged_like(const Tensor& maps, const Tensor& other) {
  const Pair size{other.size(2), other.size(3)};
  if (maps.size(2) == size.y && maps.size(3) == size.x) return maps;
  if (size.y % maps.size(2) != 0 || size.x % maps.size(3) != 0) return resize(maps, size, Interpolation::bilinear);
  return upsample(maps, {size.y / maps.size(2), size.x / maps.size(3)}, Interpolation::bilinear);
}

}  // namespace shohin
