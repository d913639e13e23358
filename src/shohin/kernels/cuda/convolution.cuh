// What the kernels of a convolution share: the packed order of weights, and the choice between them.
#pragma once

#include "shohin/kernels/cuda/inlet.cuh"
#include "shohin/kernels/cuda/window.cuh"

namespace shohin::kernels::cuda {

/// Packed weights are [group][tap][source][target]. For the products, a group's channels are padded to whole quads.
struct Packing {
  Divisor taps, sources, targets;
  int size;

  Packing() = default;
  explicit Packing(const ConvolutionGeometry&);

  SHOHIN_DEVICE int offset(int group, int tap, int source, int target) const {
    return ((group * taps.value() + tap) * sources.value() + source) * targets.value() + target;
  }
};

/// Records the sum of `slots` partial gradients, each in the packed order, into the weights' own order.
void record_unpacking(Recorder&, const ConvolutionGeometry&, const float* partials, Index slots, float* gradient);

/// Whether it has one channel a group, and a window that fits in shared memory.
bool suits_depthwise(const ConvolutionGeometry&);

/// The convolution if it has packed weights, and their gradient if it has a place for that.
void record_depthwise(Recorder&, const ConvolutionGradient&);

/// Whether its quads are vectors.
inline bool has_vectors(const Window& window, const ConvolutionGradient& g) {
  return window.lanes.value() % 4 == 0 && is_aligned(g.convolution.source) && is_aligned(g.convolution.sink) &&
         is_aligned(g.companion);
}

}  // namespace shohin::kernels::cuda
