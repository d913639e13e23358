// Chooses how a convolution is cut into tiles and tasks, by a rough model of the cycles that each choice costs.
#pragma once

#include "shohin/kernels/cpu/tile_grid.h"

namespace shohin::kernels::cpu {

struct ConvolutionWork {
  Index images, lanes;             // Groups of interleaved images, and their size.
  Index groups, sources, targets;  // The last two per group.
  Index taps;
  AxisTaps y, x;
  bool multiplies, correlates;

  /// A pointwise layer has no use for rows or images, and is described as one long row.
  ConvolutionWork(const ConvolutionGeometry&, bool multiplies, bool correlates);

  Index passes() const { return (multiplies ? 1 : 0) + (correlates ? 1 : 0); }
  Index source_phases() const { return std::ssize(y.source.phases) * std::ssize(x.source.phases); }
  Index target_phases() const { return std::ssize(y.taps) * std::ssize(x.taps); }
};

struct Tiling {
  Extent tile;
  Extent counts;  // Of tiles along each axis.
  /// Whether rows are whole vectors. If not, vectors run on over the halo, and what they compute there is dropped.
  bool exact = true;
  Index vectors = 0;  // Per phase of a tile.

  Index source_block = 1;  // Source channels that are staged at once.
  Index target_parts = 1;  // Tasks that share the targets of one group.
  Index group_parts = 1;   // Tasks that share the groups.
  Index group_block = 1;   // Groups that are staged at once.
  Index slots = 1;         // Tasks that share the tiles.
  bool outer_products = false;

  Index tiles() const { return counts.images * counts.rows * counts.columns; }
  Index tasks() const { return target_parts * group_parts * slots; }
};

Tiling choose_tiling(const Machine&, const ConvolutionWork&);

}  // namespace shohin::kernels::cpu
