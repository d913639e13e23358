// Depthwise layers of inference on maps whose rows fit in a vector, with any kernel, stride and dilation.
//
// A vector holds whole rows of the target. Each load of the source serves every tap that needs it, through a table of
// shuffles that several channels share. Taps that meet only padding are left out.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

class FlatConvolution final : public Job {
 public:
  static bool suits(const Microkernels&, const Convolution&);

  FlatConvolution(const Machine&, const Convolution&);

  Needs needs() const override { return {.tasks = {split_.tasks()}}; }
  void run(int phase, Index task, Memory) const override;

 private:
  void list_shuffles(const ConvolutionGeometry&, Range targets, Index kernel_row);

  const Microkernels& simd_;
  FlatCall call_;  // For all channels.
  Index images_;
  Division split_;
  std::vector<FlatCall::Strip> strips_;  // Of one image.
  std::vector<FlatCall::Load> loads_;
  std::vector<FlatCall::Tap> taps_;
};

}  // namespace shohin::kernels::cpu
