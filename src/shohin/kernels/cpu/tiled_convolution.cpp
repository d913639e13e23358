#include "shohin/kernels/cpu/tiled_convolution.h"

namespace shohin::kernels::cpu {

using enum TileTransfer::Direction;

TiledConvolution::TiledConvolution(const Machine& machine, const TrainingMicrokernels* training,
                                   const ConvolutionGradient& all)
    : TiledConvolution(machine, training, all, choose_tiling(machine, {machine.simd, all})) {}

TiledConvolution::TiledConvolution(const Machine& machine, const TrainingMicrokernels* training,
                                   const ConvolutionGradient& all, const Tiling& tiling)
    : ConvolutionJob(machine, training, all, {tiling.tiles(), tiling.slots, tiling.group_parts, tiling.target_parts}),
      tiling_(tiling),
      y_(tiling_.unfolds_y ? work_.y.unfolded() : work_.y),
      x_(tiling_.unfolds_x ? work_.x.unfolded() : work_.x),
      source_grid_(simd_.lanes, y_.source, x_.source, work_.lanes, tiling_.tile),
      target_grid_(simd_.lanes, y_.target, x_.target, work_.lanes, tiling_.tile),
      positions_(source_grid_.vector_offsets()),
      places_(target_grid_.vector_offsets()),
      source_tiles_(simd_, source_grid_, source_, load, work_.images, tiling_.counts),
      sink_tiles_(simd_, target_grid_, sink_, store, work_.images, work_.multiplies ? tiling_.counts : Extent{}),
      companion_tiles_(simd_, target_grid_, companion_, load, work_.images,
                       work_.correlates ? tiling_.counts : Extent{}),
      temporary_(reserve(std::max(
          {source_tiles_.temporary_size(), sink_tiles_.temporary_size(), companion_tiles_.temporary_size()}))) {}

Extent TiledConvolution::origin_of(Index tile) const {
  const Extent& counts = tiling_.counts;
  return {tile / (counts.columns * counts.rows) * tiling_.tile.images,
          tile / counts.columns % counts.rows * tiling_.tile.rows, tile % counts.columns * tiling_.tile.columns};
}

Index TiledConvolution::length_at(Extent origin) const {
  const Extent& tile = tiling_.tile;
  const Index rows = (std::min(tile.images, work_.images - origin.images) - 1) * tile.rows +
                     std::min(tile.rows, work_.y.cells - origin.rows);
  return ((rows - 1) * tile.columns + std::min(tile.columns, work_.x.cells - origin.columns)) * work_.lanes;
}

}  // namespace shohin::kernels::cpu
