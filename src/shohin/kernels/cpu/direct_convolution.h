// Any convolution by its definition: dense, grouped or depthwise.
//
// For each tile it stages a block of source channels into a padded grid, multiplies that into the targets' grid, and
// drains the targets through the sink. While the sources are in cache it also correlates them with the companion's
// grid. A table of offsets hides the taps from the microkernels. Where a tensor already has its grid's form and its
// chain is simple, the microkernels work on the tensor itself.
#pragma once

#include "shohin/kernels/cpu/tiled_convolution.h"

namespace shohin::kernels::cpu {

class DirectConvolution final : public TiledConvolution {
 public:
  DirectConvolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

 private:
  class Task;

  /// Offsets into a task's scratch memory.
  struct Scratch {
    Index sources, targets, companion, transposed, turned;
  };

  void run_share(const Share&) const override;

  Outlet outlet_;  // If the tiling writes in place.
  bool prefetches_;
  std::vector<Phase> phases_;
  Index cached_floats_, turned_pitch_;
  float densest_ = 0;  // A tile with a smaller share of sources that are not zero skips the others.
  Scratch scratch_{};
};

}  // namespace shohin::kernels::cpu
