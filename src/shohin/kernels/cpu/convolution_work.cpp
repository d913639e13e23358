#include "shohin/kernels/cpu/convolution_work.h"

#include "shohin/kernels/cpu/job.h"
#include "shohin/kernels/cpu/simple_chain.h"

namespace shohin::kernels::cpu {
namespace {

ConvolutionGeometry flattened(ConvolutionGeometry g) {
  if (!is_pointwise(g)) return g;
  const Index run = g.batch * g.y.fine * g.x.fine;
  g.batch = g.lanes = 1;
  g.y = {};
  g.x = {.fine = run, .coarse = run};
  return g;
}

AxisTaps taps_of(const ConvolutionAxis& axis, bool transposed, Index winograd) {
  return winograd ? AxisTaps::in_patches(axis, transposed, winograd) : AxisTaps(axis, transposed);
}

/// Roughly, with patches of `size`, or of 1 for the direct way.
double cycles_with_patches(const Microkernels& simd, const ConvolutionGeometry& g, Index size) {
  constexpr double kStreamedWeight = 1;  // From memory, beside the arithmetic.
  constexpr double kPackedWeight = 1.5;  // A batch mostly means training, which packs in every step.
  const auto patches = [&](const ConvolutionAxis& a) { return ceil_div(g.transposed ? a.fine : a.coarse, size); };
  const double vectors = static_cast<double>(g.batch * patches(g.y) * patches(g.x)) / simd.lanes;
  const double per_weight = std::max(0.5 * vectors, kStreamedWeight) + (g.batch > 1 ? kPackedWeight : 0);
  const double products = per_weight * static_cast<double>(g.fine_channels * g.coarse_channels);
  const double staging =
      kTransformCycles * std::max(vectors, 1.0) * static_cast<double>(g.fine_channels + g.coarse_channels);
  return size == 1 ? 9 * products + staging : static_cast<double>(winograd_points(size)) * (products + staging);
}

}  // namespace

Index winograd_size(const Microkernels& simd, const ConvolutionGeometry& g) {
  const auto suits = [](const ConvolutionAxis& a) { return a.kernel == 3 && a.stride == 1 && a.dilation == 1; };
  if (!suits(g.y) || !suits(g.x) || g.groups > 1 || g.integer_sums > 0 ||
      std::min(g.fine_channels, g.coarse_channels) < kChunk)
    return 0;
  const Index best = std::ranges::min({1, 2, 4}, {}, [&](Index size) { return cycles_with_patches(simd, g, size); });
  return best == 1 ? 0 : best;
}

ConvolutionWork::ConvolutionWork(const Microkernels& simd, const ConvolutionGradient& all)
    : batch(all.convolution.geometry.batch),
      images(flattened(all.convolution.geometry).batch / flattened(all.convolution.geometry).lanes),
      lanes(flattened(all.convolution.geometry).lanes),
      groups(all.convolution.geometry.groups),
      sources(all.convolution.geometry.sources_per_group()),
      targets(all.convolution.geometry.targets_per_group()),
      integer_sums(all.convolution.geometry.integer_sums),
      winograd(winograd_size(simd, all.convolution.geometry)),
      taps(winograd ? winograd_points(winograd) : all.convolution.geometry.taps()),
      y(taps_of(flattened(all.convolution.geometry).y, all.convolution.geometry.transposed, winograd)),
      x(taps_of(flattened(all.convolution.geometry).x, all.convolution.geometry.transposed, winograd)),
      pointwise(is_pointwise(all.convolution.geometry)),
      rectified(all.convolution.geometry.rectified),
      multiplies(all.convolution.packed != nullptr),
      correlates(all.weight_gradient != nullptr),
      plain_source(is_plain(all.convolution.source)),
      simple_sink(simplify(all.convolution.sink).has_value()) {}

}  // namespace shohin::kernels::cpu
