// Chooses how a convolution is cut into tiles and tasks, by a rough model of the cycles that each choice costs.
#pragma once

#include "shohin/kernels/cpu/convolution_work.h"
#include "shohin/kernels/cpu/tile_grid.h"

namespace shohin::kernels::cpu {

struct Tiling {
  Extent tile;
  Extent counts;  // Of tiles along each axis.
  /// Unless rows are whole vectors, vectors run on into the next row, and perhaps into the next image. The taps along
  /// those axes are unfolded, so that no halo lies in the way.
  bool unfolds_x = false;
  bool unfolds_y = false;
  Index vectors = 0;  // Per phase of a tile.

  Index source_block = 1;  // Source channels in one product.
  Index target_block = 1;  // Winograd's target channels in one product.
  Index target_parts = 1;  // Tasks that share the targets of one group.
  Index group_parts = 1;   // Tasks that share the groups.
  Index group_block = 1;   // Groups that are staged at once.
  Index slots = 1;         // Tasks that share the tiles.
  bool outer_products = false;
  bool reads_in_place = false;   // The products take the source tensor for their grid,
  bool writes_in_place = false;  // and the target tensor.

  Index tiles() const { return counts.images * counts.rows * counts.columns; }
  Index tasks() const { return target_parts * group_parts * slots; }
};

Tiling choose_tiling(const Machine&, const ConvolutionWork&);

}  // namespace shohin::kernels::cpu
