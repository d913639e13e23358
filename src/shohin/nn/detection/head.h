// The anchor-free head that every detector here ends in. model/boxes.h describes its output.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/boxes.h"
#include "shohin/nn/layers.h"

namespace shohin {

/// Convolution, batch norm and activation, with the settings that all these detectors share.
struct DetectorLayer {
  static constexpr BatchNormOptions kNorm{.epsilon = 1e-3F, .momentum = 0.03F};

  Tensor (*activation)(const Tensor&);

  Tensor operator()(const Scope& s, const Tensor& x, Index channels, Index kernel = 1, Index stride = 1) const {
    const ConvOptions options{.kernel = kernel, .stride = stride, .padding = (kernel - 1) / 2};
    return activation(batch_norm(s / "bn", conv(s / "conv", x, channels, options), kNorm));
  }
  /// Halves the channels, adds the maxima over 5, 9 and 13 pixels, and mixes them (He et al., 2015).
  Tensor pyramid_pool(const Scope&, const Tensor& x) const;
};

/// One grid's part of the output, from the features for its boxes and those for its classes.
Tensor grid_output(const Scope&, const Tensor& for_boxes, const Tensor& for_classes, Index bins, Index classes);

/// Throws an InputError unless the sides are multiples of the coarsest stride.
void check_detector_input(const Tensor& images);

/// The weights of a detector's class logits. None if it is no detector.
Parameters class_layers_of(const Graph&);
/// With new ones.
Graph with_new_classes(const Graph& detector, Index classes, std::uint64_t seed);

/// An output's parts.
struct DetectorOutput {
  Tensors sides;  // Each [batch, bins, anchors].
  Tensor logits;

  DetectorOutput(const Tensor& output, Index classes);
};

/// The mean of a distribution over bins, as [batch, 1, anchors].
Tensor mean_bin(const Tensor& chances);
/// 0, 1, 2 and so on, along the second of three axes.
Tensor channel_numbers(Index count);

/// [batch, 4 + classes, anchors]: each box's left, top, right and bottom in the input's pixels, and its scores.
Tensor decoded_boxes(const Tensor& output, Index classes, ImageSize);

}  // namespace shohin
