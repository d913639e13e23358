// Depthwise layers of a batch that fills the lanes, and their gradients, in one pass over memory.
//
// At nine multiply-adds a value, any trip through the second-level cache would double the time. So the source goes
// through a ring of a few rows, and the chains on the target's side run in registers, among the products.
#pragma once

#include "shohin/kernels/cpu/training/depthwise_job.h"

namespace shohin::kernels::cpu {

class DepthwiseStream final : public DepthwiseJob {
 public:
  /// Any kernel, stride and dilation, if a cell is one channel and the chains are short ones.
  static bool suits(const Microkernels&, const ConvolutionGradient&);

  DepthwiseStream(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&);

 private:
  void run_share(const Share&) const override;

  ShortChain shorten(const std::vector<Stage>&, std::vector<const float*>& prefetched) const;

  Index ring_ = 0;  // In scratch memory.
};

}  // namespace shohin::kernels::cpu
