// What the two streams for depthwise layers of a batch share: the tables of their products.
//
// A vector, or *cell*, is one pixel of several images or channels. So no kernel, stride or dilation needs a shuffle,
// and padding is left out.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/stream_calls.h"

namespace shohin::kernels::cpu {

class DepthwiseJob : public ConvolutionJob {
 public:
  static bool suits(const Microkernels&, const ConvolutionGradient&);

 protected:
  DepthwiseJob(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&);

  /// Cuts each slot's rows into bands of about so many cells, of sources and targets together. The ring gets room for
  /// the sources under any one band. If the products read them `in_place`, it is the whole tensor.
  void list_bands(Index cells, bool in_place);
  /// For a share's rows and channels.
  DepthwiseCall call_for(const Share&) const;

  DepthwiseCall call_{};                                 // What all tasks share.
  std::vector<std::vector<DepthwiseCall::Band>> bands_;  // Of each slot.
  std::vector<float> ones_, zeros_;                      // For absent coefficients.
  Index band_rows_ = 1;                                  // The most.

 private:
  DepthwiseJob(const Machine&, const TrainingMicrokernels&, const ConvolutionGradient&, Split);

  void list_tiles();
  void list_lines();

  DirectedAxis y_, x_;
  std::vector<DepthwiseCall::Run> runs_;
  std::vector<DepthwiseCall::Tile> tiles_;
  std::vector<DepthwiseCall::Line> lines_;
  std::vector<const DepthwiseCall::Line*> row_starts_;
  std::vector<Index> tap_order_;
  Index taps_;  // In scratch memory.
};

}  // namespace shohin::kernels::cpu
