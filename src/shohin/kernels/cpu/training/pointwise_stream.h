// Pointwise layers of a batch, and their gradients, where the tensors are much larger than the weights.
//
// It works on blocks that fit the first-level cache, and on a few targets at a time. The products fetch the next block
// at an even pace, so that memory is never idle and never asked for more than it can queue.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu {

class PointwiseStream final : public ConvolutionJob {
 public:
  static bool suits(const Machine&, const ConvolutionGradient&);

  PointwiseStream(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&);

 private:
  /// Offsets into a task's scratch memory.
  struct Scratch {
    Index sources, companions, results, totals, end;
  };

  void run_share(const Share&) const override;
  void run_tile(PointwiseCall&, const Box&, float* scratch, Partial*) const;
  void list_pieces();
  void write_gradient(const float* totals, float* gradient) const;

  Index block_, pitch_;               // In floats.
  Index totals_pitch_;                // Between tiles of targets.
  std::vector<Range> tiles_;          // Of the targets.
  std::vector<const float*> pieces_;  // In the order in which the first block fetches them.
  Index period_ = 1;
  Scratch scratch_{};
};

}  // namespace shohin::kernels::cpu
