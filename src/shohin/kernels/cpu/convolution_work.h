// A convolution as the CPU sees it: cells and taps along each axis, and the algorithm that multiplies them.
#pragma once

#include "shohin/kernels/cpu/microkernels.h"
#include "shohin/kernels/cpu/taps.h"

namespace shohin::kernels::cpu {

/// The side of the patch of targets that Winograd's algorithm should compute at once: 2 or 4, or 0 to do without it.
/// It depends on nothing but its arguments, so the packing of weights and the products agree on it.
Index winograd_size(const Microkernels&, const ConvolutionGeometry&);

/// The products that such a patch takes, in place of nine for each of its targets.
constexpr Index winograd_points(Index size) { return (size + 2) * (size + 2); }

/// To stage one channel's patches and transform them, per point and vector.
inline constexpr double kTransformCycles = 5;

/// A layer with no more floats than this finds its tensors in a cache.
inline constexpr Index kCachedFloats = Index{256} * 1024;

struct ConvolutionWork {
  Index batch;
  Index images, lanes;             // Groups of interleaved images, and their size.
  Index groups, sources, targets;  // The last two per group.
  Index integer_sums;              // As in the geometry.
  Index winograd;
  Index taps;  // Or Winograd's points.
  AxisTaps y, x;
  bool pointwise, rectified;
  bool multiplies, correlates;
  bool plain_source, simple_sink;  // As ChainRunner means them.

  /// A pointwise layer has no use for rows or images, and is described as one long row.
  ConvolutionWork(const Microkernels&, const ConvolutionGradient&);

  Index passes() const { return (multiplies ? 1 : 0) + (correlates ? 1 : 0); }
  Index target_phases() const { return y.target.stride * x.target.stride; }
  /// The floats in one channel of the sources and of the targets.
  Index source_run() const { return images * y.source.size * x.source.size * lanes; }
  Index target_run() const { return images * y.target.size * x.target.size * lanes; }
  Index floats() const { return groups * (sources * source_run() + targets * target_run()); }
};

}  // namespace shohin::kernels::cpu
