// A tile of one side of a convolution as the microkernels want it: split into phases, with zeros for padding.
#pragma once

#include "shohin/kernels/cpu/job.h"
#include "shohin/kernels/cpu/taps.h"

namespace shohin::kernels::cpu {

/// A size or a position in cells. An "image" is one group of interleaved images.
struct Extent {
  Index images = 0;
  Index rows = 0;
  Index columns = 0;

  bool operator==(const Extent&) const = default;
};

/// In scratch memory a tile is [channel][row phase][column phase][image][row][column][lane]. Where a cell is a whole
/// vector, the phases need no separating, and the tile keeps the tensor's order.
class TileGrid {
 public:
  /// `tile` spans whole images if it spans several.
  TileGrid(Index vector_lanes, SideAxis y, SideAxis x, Index lanes, Extent tile);

  const SideAxis& y() const { return y_; }
  const SideAxis& x() const { return x_; }
  Index lanes() const { return lanes_; }
  Extent tile() const { return tile_; }

  Index channel_pitch() const { return channel_pitch_; }
  /// Where a cell lies in its channel. The phases are indices into the axes' lists.
  Index offset(Index row_phase, Index column_phase, Extent cell) const;
  /// Where each of the tile's vectors lies in its phase.
  std::vector<std::int32_t> vector_offsets() const;

  /// Whether the grid is a padded copy of the tensor, with these distances between its rows and images.
  bool keeps_order() const { return keeps_order_; }
  Index line_pitch() const { return row_pitch_ / y_.stride; }
  Index image_pitch() const { return image_pitch_; }

 private:
  Index vector_lanes_;
  SideAxis y_, x_;
  Index lanes_;
  Extent tile_;
  bool keeps_order_;
  Index cell_pitch_, row_pitch_, image_pitch_, phase_pitch_, channel_pitch_;
};

}  // namespace shohin::kernels::cpu
