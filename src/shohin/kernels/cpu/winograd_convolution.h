// Wide 3x3 convolutions of stride 1 in a quarter, or on small maps four ninths, of the multiplications.
//
// A tile's cells are patches of targets. It transforms all sources of the tile, and then, for a block of targets at
// a time, runs a pointwise product at each of the transform's points and transforms the results back. The weight
// gradient is a pointwise one at each point too, on the same transformed sources.
#pragma once

#include "shohin/kernels/cpu/tiled_convolution.h"

namespace shohin::kernels::cpu {

class WinogradConvolution final : public TiledConvolution {
 public:
  WinogradConvolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

 private:
  class Task;

  /// Transformed channels, as [point][column of the register tile][channel][vector of the column].
  struct Points {
    Index channel_pitch, point_pitch;
    std::vector<std::int32_t> positions;  // Of the tile's vectors.

    Points(const Microkernels&, Index channels, Index vectors);
    TransformCall::Side side(Index size) const;
  };

  /// Offsets into a task's scratch memory.
  struct Scratch {
    Index source_grid, companion_grid, target_grid, sources, targets, companion, transposed;
  };

  void run_share(const Share&) const override;

  Points source_points_, target_points_;
  TransformCall::Side source_patches_{}, target_patches_{};
  std::vector<std::int32_t> offsets_;  // Of the sources in a column.
  Scratch scratch_{};
};

}  // namespace shohin::kernels::cpu
