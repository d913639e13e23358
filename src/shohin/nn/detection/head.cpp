#include "shohin/nn/detection/head.h"

#include <cmath>
#include <numeric>

#include "shohin/core/error.h"
#include "shohin/core/op.h"

namespace shohin {
namespace {

bool gives_classes(const Tensor& t) { return made_by(t, "convolution") && t.node().name.ends_with(".class_logits"); }

/// Every class starts at a chance of 1%, or the empty anchors would swamp the first steps (Lin et al., 2017).
Tensor class_logits(const Scope& s, const Tensor& x, Index classes) {
  s.filled("bias", {classes}, -std::log(99.0F));
  return conv(s, x, classes, {.bias = true});
}

Tensor joined(const Tensor& sides, const Tensor& classes) { return reshape(concat({sides, classes}), {0, 0, -1}); }

}  // namespace

Tensor DetectorLayer::pyramid_pool(const Scope& s, const Tensor& x) const {
  Tensors pooled{(*this)(s / "in", x, x.size(1) / 2)};
  while (pooled.size() < 4) pooled.push_back(max_pool(pooled.back(), {.kernel = 5, .stride = 1, .padding = 2}));
  return (*this)(s / "out", concat(pooled), x.size(1));
}

Tensor grid_output(const Scope& s, const Tensor& for_boxes, const Tensor& for_classes, Index bins, Index classes) {
  const Tensor sides = conv(s / "side_logits", for_boxes, 4 * bins, {.bias = true});
  return joined(sides, class_logits(s / "class_logits", for_classes, classes));
}

void check_detector_input(const Tensor& images) {
  if (images.size(2) % kStrides.back() != 0 || images.size(3) % kStrides.back() != 0)
    throw InputError("a detector's sides are multiples of {}", kStrides.back());
}

Parameters class_layers_of(const Graph& network) {
  Tensors weights;
  for (const Tensor& t : ancestors(network.outputs)) {
    if (gives_classes(t)) weights.insert(weights.end(), t.node().inputs.begin() + 1, t.node().inputs.end());
  }
  return parameters_of(weights);
}

Graph with_new_classes(const Graph& detector, Index classes, std::uint64_t seed) {
  Tensors grids;
  for (const Tensor& grid : detector.outputs[0].node().inputs) {
    const Tensors parts = grid.node().inputs.empty() ? Tensors() : grid.node().inputs[0].node().inputs;
    if (parts.size() != 2 || !gives_classes(parts[1]))
      throw InputError("the detector does not end as Shohin's do, so it cannot take new classes");
    const Node& old = parts[1].node();
    grids.push_back(joined(parts[0], class_logits(Scope(seed) / old.name, old.inputs[0], classes)));
  }
  return {detector.inputs, {concat(grids, 2)}};
}

DetectorOutput::DetectorOutput(const Tensor& output, Index classes)
    : logits(slice(output, 1, {.start = output.size(1) - classes})) {
  const Index bins = (output.size(1) - classes) / 4;
  for (Index side = 0; side < 4; ++side) sides.push_back(slice(output, 1, {side * bins, (side + 1) * bins}));
}

Tensor channel_numbers(Index count) {
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  return constant({1, count, 1}, numbers);
}

Tensor mean_bin(const Tensor& chances) {
  return sum(chances * channel_numbers(chances.size(1)), {.axes = {1}, .keep_axes = true});
}

Tensor decoded_boxes(const Tensor& output, Index classes, ImageSize size) {
  const DetectorOutput parts(output, classes);
  const Tensor points = constant({1, 3, output.size(2)}, anchor_points(size));
  const auto row = [&](Index i) { return slice(points, 1, {i, i + 1}); };
  Tensors rows;
  for (Index side = 0; side < 4; ++side) {
    const Tensor pixels = mean_bin(softmax(parts.sides[side])) * row(2);
    rows.push_back(side < 2 ? row(side) - pixels : row(side - 2) + pixels);
  }
  rows.push_back(sigmoid(parts.logits));
  return concat(rows);
}

}  // namespace shohin
