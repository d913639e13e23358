// The commonest depthwise layer of inference, 3x3 on a map that keeps its size, for vectors as wide as a cache line.
//
// It reads a channel as one ribbon of floats, so any width fills the lanes. Each column of the kernel has a sum of its
// own, and the outer two move over by a lane at the end. That takes three loads for a vector, in place of nine.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

class RibbonConvolution final : public Job {
 public:
  static bool suits(const Microkernels&, const Convolution&);

  RibbonConvolution(const Machine&, const Convolution&);

  Needs needs() const override { return {.tasks = {split_.tasks()}}; }
  void run(int phase, Index task, Memory) const override;

 private:
  const Microkernels& simd_;
  std::vector<RibbonCall::Neighbours> neighbours_;
  Division split_;
  RibbonCall call_;  // For all channels.
};

}  // namespace shohin::kernels::cpu
