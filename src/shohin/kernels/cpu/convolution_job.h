// The one convolution kernel: dense, grouped or depthwise, plain or transposed, with or without the weight gradient.
//
// For each tile it stages a block of source channels through their chain into a padded grid, multiplies that
// into the targets' grid, and drains the targets through the sink. While the sources are in cache it also
// correlates them with the companion's grid. A table of offsets hides the taps from the microkernels.
#pragma once

#include "shohin/kernels/cpu/tiling.h"

namespace shohin::kernels::cpu {

class ConvolutionJob final : public Job {
 public:
  /// `training` may be null unless a weight gradient is asked for.
  ConvolutionJob(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

  Needs needs() const override;
  void run(int phase, Index task, Memory) const override;

 private:
  class Task;

  /// The taps that reach one phase of the targets.
  struct Phase {
    Index taps;
    Index weights;                      // Where they start in a packed chunk.
    std::vector<std::int32_t> offsets;  // In the source grid, for each source of a block and each tap.
  };

  /// Offsets into a task's scratch memory.
  struct Scratch {
    Index sources, targets, companion, transposed, temporary, size;
  };

  void list_phases();
  void list_positions();
  void lay_out_scratch();
  Index gradient_pitch() const { return round_up(packing_.size(), kCacheLine); }
  float* gradient_slot(Memory memory, Index slot) const;

  const Microkernels& simd_;
  const TrainingMicrokernels* training_;
  ConvolutionWork work_;
  Tiling tiling_;
  PackedWeights packing_;
  TileGrid source_grid_, target_grid_;
  ChainRunner source_, sink_, companion_;
  const float* weights_;
  float* weight_gradient_;
  Index unpack_tasks_ = 0;
  std::vector<Phase> phases_;
  std::vector<std::int32_t> positions_;  // Of each of a tile's vectors in the source grid.
  Scratch scratch_{};
};

}  // namespace shohin::kernels::cpu
