// What a back end is told about a convolution. Dense, grouped, depthwise and transposed ones differ only in numbers.
#pragma once

#include "shohin/kernels/chain.h"

namespace shohin::kernels {

/// One spatial axis. Tap t links coarse position i with fine position i * stride + t * dilation - padding.
struct ConvolutionAxis {
  Index fine = 1;
  Index coarse = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index padding = 0;
};

/// Which weights of a dense convolution are not zero, as compressed rows: one for each target.
struct SparsePattern {
  static constexpr int kGrain = 2;  // A row's length is a multiple of it.

  std::vector<std::int32_t> row_starts{0};  // And the end of the last.
  std::vector<std::int32_t> columns;        // source * taps + tap, or -1 to fill up a row.
};

/// A convolution gathers the fine side into the coarse side. Its transpose, which is also its input
/// gradient, spreads the coarse side over the fine one. Both use weights of shape
/// [coarse_channels, fine_channels / groups, y.kernel, x.kernel], laid out like any other tensor.
struct ConvolutionGeometry {
  Index batch = 1;
  Index lanes = 1;
  Index weight_lanes = 1;
  Index groups = 1;
  Index fine_channels = 1;
  Index coarse_channels = 1;
  ConvolutionAxis y;
  ConvolutionAxis x;
  bool transposed = false;
  bool rectified = false;                  // The source comes out of a ReLU, and so has many zeros.
  const SparsePattern* pattern = nullptr;  // Only where the back end gains from zeros. Just those weights are packed.
  Index integer_sums = 0;                  // If a back end counts an int8 layer in words: the channels of a target.

  Index sources_per_group() const { return (transposed ? coarse_channels : fine_channels) / groups; }
  Index targets_per_group() const { return (transposed ? fine_channels : coarse_channels) / groups; }
  Index taps() const { return y.kernel * x.kernel; }
  Index macs() const { return coarse_channels * fine_channels / groups * taps() * batch * y.coarse * x.coarse; }
};

inline bool is_pointwise(const ConvolutionGeometry& g) {
  const auto is_identity = [](const ConvolutionAxis& a) {
    return a.kernel == 1 && a.stride == 1 && a.padding == 0 && a.fine == a.coarse;
  };
  return is_identity(g.y) && is_identity(g.x);
}

inline bool is_depthwise(const ConvolutionGeometry& g) {
  return g.groups == g.fine_channels && g.groups == g.coarse_channels;
}

/// Rearranges weights into the order in which the back end reads them for this geometry.
struct WeightPacking {
  ConvolutionGeometry geometry;
  const float* weights = nullptr;
  const float* scale = nullptr;  // Optional: a factor for each target channel.
  float* packed = nullptr;
};

struct Convolution {
  ConvolutionGeometry geometry;
  Source source;
  const float* packed = nullptr;
  Sink sink;
};

/// The gradient, with respect to the weights, of the sum of `convolution`'s result times `companion`.
/// If `convolution.packed` is set, the convolution itself runs in the same pass. So with a layer's output
/// gradient as the source and its input as the companion, one pass gives both of the layer's gradients.
struct ConvolutionGradient {
  Convolution convolution;
  Source companion;
  float* weight_gradient = nullptr;
};

}  // namespace shohin::kernels
