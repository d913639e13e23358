// Depthwise layers of a batch that leaves lanes empty, and their gradients.
//
// It weaves a few rows of neighbouring channels into whole cells, takes those through the products of DepthwiseStream,
// and takes the results apart again. The chains run before and after that, and so may be any.
#pragma once

#include "shohin/kernels/cpu/training/depthwise_job.h"

namespace shohin::kernels::cpu {

class WovenDepthwise final : public DepthwiseJob {
 public:
  WovenDepthwise(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&);

 private:
  class Task;

  /// Offsets into a task's scratch memory.
  struct Scratch {
    Index ring, cells, unwoven;
  };

  void run_share(const Share&) const override;

  Index block_;  // The channels that are staged at once.
  Scratch scratch_{};
};

}  // namespace shohin::kernels::cpu
