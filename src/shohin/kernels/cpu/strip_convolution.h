// The common depthwise layers of inference, with no staging: at nine multiply-adds a value, a copy would double the
// time.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

class StripConvolution final : public Job {
 public:
  /// A simple depthwise layer that is 3 or 5 rows tall, with a stride of 1 or 2.
  static bool suits(const Microkernels&, const Convolution&);

  StripConvolution(const Machine&, const Convolution&);

  Needs needs() const override { return {.tasks = {split_.tasks()}}; }
  void run(int phase, Index task, Memory) const override;

 private:
  StripConvolution(const Machine&, const Convolution&, const ConvolutionGeometry&);

  void list_strips(const ConvolutionGeometry&);
  /// For rows counted through all images.
  static std::vector<Band> bands_of(const ConvolutionGeometry&, Range rows);

  const Microkernels& simd_;
  StripCall call_;  // For all channels.
  Division split_;
  std::vector<Strip> strips_;
  std::vector<Move> columns_;
  std::vector<std::vector<Band>> bands_;  // Of each slot.
};

}  // namespace shohin::kernels::cpu
