#include "shohin/kernels/cpu/tile_grid.h"

namespace shohin::kernels::cpu {

TileGrid::TileGrid(Index vector_lanes, SideAxis y, SideAxis x, Index lanes, Extent tile)
    : vector_lanes_(vector_lanes),
      y_(std::move(y)),
      x_(std::move(x)),
      lanes_(lanes),
      tile_(tile),
      keeps_order_(y_.is_partition() && x_.is_partition() && (lanes == vector_lanes || y_.stride * x_.stride == 1)),
      cell_pitch_(lanes * (keeps_order_ ? x_.stride : 1)),
      row_pitch_((tile.columns + x_.halo) * cell_pitch_ * (keeps_order_ ? y_.stride : 1)),
      image_pitch_((tile.rows + y_.halo) * row_pitch_),
      phase_pitch_(round_up(tile.images * image_pitch_, vector_lanes)) {
  // An odd number of lines spreads a column of channels over all cache sets. The spare vector is there for
  // the last one of a tile, which may overhang it.
  const Index phases = keeps_order_ ? 1 : std::ssize(y_.phases) * std::ssize(x_.phases);
  channel_pitch_ = (ceil_div(phases * phase_pitch_ + vector_lanes, kCacheLine) | 1) * kCacheLine;
}

Index TileGrid::offset(Index row_phase, Index column_phase, Extent cell) const {
  const Index phase = keeps_order_ ? y_.phases[row_phase] * line_pitch() + x_.phases[column_phase] * lanes_
                                   : (row_phase * std::ssize(x_.phases) + column_phase) * phase_pitch_;
  return phase + cell.images * image_pitch_ + cell.rows * row_pitch_ + cell.columns * cell_pitch_;
}

std::vector<std::int32_t> TileGrid::vector_offsets() const {
  std::vector<std::int32_t> offsets;
  for (Index cell = 0; cell < tile_.images * tile_.rows * tile_.columns; cell += vector_lanes_ / lanes_) {
    const Index row = cell / tile_.columns;
    offsets.push_back(
        static_cast<std::int32_t>(offset(0, 0, {row / tile_.rows, row % tile_.rows, cell % tile_.columns})));
  }
  return offsets;
}

}  // namespace shohin::kernels::cpu
