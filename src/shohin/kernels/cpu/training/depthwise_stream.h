// Depthwise layers of a batch that fills the lanes, and their gradients, in one pass over memory.
//
// At nine multiply-adds a value, any trip through the second-level cache would double the time. So the source goes
// through a ring of a few padded rows, and the chains on the target's side run in registers, among the products.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu {

class DepthwiseStream final : public ConvolutionJob {
 public:
  /// Any kernel, stride and dilation, if a cell is a whole vector and the chains are short ones.
  static bool suits(const Microkernels&, const ConvolutionGradient&);

  DepthwiseStream(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&);

 private:
  void run_share(const Share&) const override;

  ShortChain shorten(const std::vector<Stage>&, std::vector<const float*>& prefetched) const;
  /// Returns the columns of the source that they read, which may lie outside it.
  Range list_tiles(const ConvolutionGeometry&);
  /// Returns the floats in the ring.
  Index list_rows(const ConvolutionGeometry&, Range columns);

  std::vector<float> ones_, zeros_;  // For absent coefficients.
  std::vector<DepthwiseCall::Run> runs_;
  std::vector<DepthwiseCall::Tile> tiles_;
  std::vector<DepthwiseCall::Line> lines_;
  std::vector<DepthwiseCall::Row> rows_;
  std::vector<std::int32_t> ring_rows_;
  std::vector<Index> tap_order_;
  DepthwiseCall call_{};  // What all tasks share.
  Index ring_size_ = 0;
  Index ring_ = 0, taps_ = 0;  // In scratch memory.
};

}  // namespace shohin::kernels::cpu
