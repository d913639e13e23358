// What the direct way and Winograd's share: tiles, and their staging through chains. Both serve plain and transposed
// convolutions, with or without the weight gradient.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"
#include "shohin/kernels/cpu/tile_transfer.h"
#include "shohin/kernels/cpu/tiling.h"

namespace shohin::kernels::cpu {

class TiledConvolution : public ConvolutionJob {
 protected:
  TiledConvolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

  Extent origin_of(Index tile) const;
  /// The floats that the products cover in each phase of a tile.
  Index length_at(Extent origin) const;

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
