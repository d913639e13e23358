// Reduces any stride, dilation and padding to unit steps.
//
// The fine side of a convolution is split into phases: position lead + i * stride + p is cell i of phase p. Every
// tap then links cell i of one side with cell i + shift of the other, and no inserted zero is multiplied.
#pragma once

#include <optional>
#include <vector>

#include "shohin/kernels/convolution.h"

namespace shohin::kernels::cpu {

/// An axis as the targets see it.
struct DirectedAxis : ConvolutionAxis {
  bool transposed;

  Index sources() const { return transposed ? coarse : fine; }
  Index targets() const { return transposed ? fine : coarse; }

  /// It may lie in the padding. A transposed convolution skips some taps.
  std::optional<Index> source_of(Index target, Index tap) const {
    if (!transposed) return target * stride + tap * dilation - padding;
    const Index at = target + padding - tap * dilation;
    return at % stride == 0 ? std::optional(at / stride) : std::nullopt;
  }
};

/// How one side of a convolution is cut into cells along one axis.
struct SideAxis {
  Index size = 1;  // Of the tensor.
  Index stride = 1;
  std::vector<Index> phases = {0};
  Index lead = 0;
  Index reach = 1;  // The positions that a tile of one cell spans.
  Index halo = 0;   // The cells that a tile needs beyond its own.

  /// The whole of a side that is written.
  static SideAxis in_all_phases(Index size, Index stride);

  /// Whether each position is in exactly one phase.
  bool is_partition() const;
};

struct AxisTaps {
  struct Tap {
    Index index;         // In the kernel.
    Index source_phase;  // An index into `source.phases`.
    Index shift;         // From the tile's first source cell.
  };

  SideAxis source, target;
  std::vector<std::vector<Tap>> taps;  // For each phase of the target.
  Index cells;                         // What the tiles must cover.

  AxisTaps(const ConvolutionAxis&, bool transposed);

  /// For Winograd's algorithm on three taps: a cell is `size` targets, and its taps are the sources under them.
  static AxisTaps in_patches(const ConvolutionAxis&, bool transposed, Index size);

  /// The same with a source phase for each shift, and so no halo. Source and target rows then have one length,
  /// and vectors can run on from one row into the next.
  AxisTaps unfolded() const;
};

}  // namespace shohin::kernels::cpu
