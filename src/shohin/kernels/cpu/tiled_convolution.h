// What the direct way, Winograd's and integers share: tiles, and their staging through chains. They serve plain and
// transposed convolutions, with or without the weight gradient.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/tile_transfer.h"
#include "shohin/kernels/cpu/tiling.h"

namespace shohin::kernels::cpu {

class TiledConvolution : public ConvolutionJob {
 protected:
  /// The taps that reach one phase of the targets.
  struct Phase {
    Index taps;
    Index weights;                      // Where they start in a packed chunk of floats.
    Index place;                        // In the target grid.
    std::vector<std::int32_t> offsets;  // In the source grid, for each source of a block and each tap.
  };

  TiledConvolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

  Extent origin_of(Index tile) const;
  /// The floats that the products cover in each phase of a tile.
  Index length_at(Extent origin) const;

  // The rest of the functions serve products without transforms.

  std::vector<Phase> list_phases() const;
  Index source_pitch() const { return tiling_.reads_in_place ? source_.run() : source_grid_.channel_pitch(); }
  /// One range, because a task that has only some of the targets takes its groups one at a time.
  Range targets_of(const Share& share, Range groups) const {
    return {groups.first * work_.targets + share.targets.first, (groups.last - 1) * work_.targets + share.targets.last};
  }
  /// What a tile's products have in common.
  ProductCall product_at(Extent origin) const;
  /// Returns where the products find these channels.
  const float* stage(Extent origin, Range channels, TileTransfer::Staging&) const;
  /// The part of the tensor's outlet that is under a tile.
  Outlet in_place(const Outlet&, Extent origin, Range targets) const;

  const Tiling tiling_;
  const AxisTaps y_, x_;  // The work's, unfolded if the tiling needs that.
  const TileGrid source_grid_, target_grid_;
  const std::vector<std::int32_t> positions_, places_;  // Of a tile's vectors in those two.
  const TileTransfer source_tiles_, sink_tiles_, companion_tiles_;
  const Index temporary_;  // The transfers' scratch memory.

 private:
  TiledConvolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&, const Tiling&);
};

}  // namespace shohin::kernels::cpu
