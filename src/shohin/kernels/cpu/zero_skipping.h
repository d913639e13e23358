// When the direct way does better to leave out the sources that are zero. It decides for each tile, from a sample.
#pragma once

#include "shohin/kernels/cpu/convolution_work.h"

namespace shohin::kernels::cpu {

/// The share of sources that are not zero below which skipping pays, for tiles of `targets` by `length` floats.
/// It is zero where looking is not worth the time.
float densest_worth_skipping(const Microkernels&, const ConvolutionWork&, Index targets, Index length);

/// The time that a layer is expected to take, as a share of its time without skipping.
double time_with_skipping(const Microkernels&, const ConvolutionWork&, Index targets, Index length);
/// The same for a usual tile of all targets.
double time_with_skipping(const Microkernels&, const ConvolutionGeometry&);

/// Whether it gains more than the ways that cannot skip do by saving passes over memory.
inline bool skipping_pays_well(const Microkernels& simd, const ConvolutionGeometry& g) {
  return time_with_skipping(simd, g) < 0.77;
}

/// The floats of weights that a thread can keep in the first-level cache while the sums pass through it.
Index cached_weights(int threads);

}  // namespace shohin::kernels::cpu
