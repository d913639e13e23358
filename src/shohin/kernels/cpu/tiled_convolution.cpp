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
      source_tiles_(simd_, source_grid_, source_, work_.integer_sums ? load_words : load, work_.images, tiling_.counts),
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

std::vector<TiledConvolution::Phase> TiledConvolution::list_phases() const {
  std::vector<Phase> phases;
  Index weights = 0;
  for (Index p = 0; p < work_.target_phases(); ++p) {
    const Index row_phase = p / x_.target.stride;
    const Index column_phase = p % x_.target.stride;
    const auto& rows = y_.taps[row_phase];
    const auto& columns = x_.taps[column_phase];
    Phase phase{std::ssize(rows) * std::ssize(columns), weights, target_grid_.offset(row_phase, column_phase, {}), {}};
    for (Index source = 0; source < tiling_.source_block; ++source) {
      for (const AxisTaps::Tap& row : rows) {
        for (const AxisTaps::Tap& column : columns) {
          const Index tap = source_grid_.offset(row.source_phase, column.source_phase, {0, row.shift, column.shift});
          phase.offsets.push_back(static_cast<std::int32_t>(source * source_pitch() + tap));
        }
      }
    }
    weights += work_.sources * phase.taps * packing_.width();
    phases.push_back(std::move(phase));
  }
  return phases;
}

ProductCall TiledConvolution::product_at(Extent origin) const {
  return {.positions = positions_.data(),
          .places = places_.data(),
          .length = length_at(origin),
          .source_pitch = source_pitch() * work_.sources,
          .tile_pitch = tiling_.writes_in_place ? sink_.run() : target_grid_.channel_pitch()};
}

const float* TiledConvolution::stage(Extent origin, Range channels, TileTransfer::Staging& staging) const {
  if (tiling_.reads_in_place) return source_.plain_source() + channels.first * source_.run() + origin.columns;
  source_tiles_.load(origin, channels, staging);
  return staging.grid;
}

Outlet TiledConvolution::in_place(const Outlet& outlet, Extent origin, Range targets) const {
  return outlet.at(targets.first, targets.first * sink_.run() + sink_tiles_.box(origin, targets).offset);
}

}  // namespace shohin::kernels::cpu
