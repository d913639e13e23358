// Reduces any stride, dilation and padding to unit steps.
//
// The fine side of a convolution is split into phases: position i * stride + p is cell i of phase p. Every
// tap then links cell i of one side with cell i + shift of the other, and no inserted zero is multiplied.
#pragma once

#include <vector>

#include "shohin/kernels/convolution.h"

namespace shohin::kernels::cpu {

/// How one side of a convolution is cut into cells along one axis.
struct SideAxis {
  Index size = 1;  // Of the tensor.
  Index stride = 1;
  std::vector<Index> phases = {0};
  Index lead = 0;  // A tile that starts at cell i needs this side from cell i + lead,
  Index halo = 0;  // and this many cells more than it has itself.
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
};

/// The packed order of weights: [group][chunk of targets][target phase][source][tap of that phase][target].
/// Weight gradients are gathered in the same order.
class PackedWeights {
 public:
  explicit PackedWeights(const ConvolutionGeometry&);

  Index size() const { return chunks() * chunk_pitch(); }
  Index chunks() const { return geometry_.groups * chunks_per_group_; }
  Index chunks_per_group() const { return chunks_per_group_; }
  Index chunk_pitch() const { return geometry_.sources_per_group() * geometry_.taps() * width_; }
  Index width() const { return width_; }

  /// Fills one chunk of `packed` from the weight tensor.
  void pack(Index chunk, const float* weights, float* packed) const;
  /// Writes one chunk of the weight tensor: the sum of `copies` packed ones that lie `pitch` apart.
  /// The first copy is overwritten.
  void unpack(Index chunk, float* packed, Index copies, Index pitch, float* weights) const;

 private:
  template <class Visit>
  void for_each_row(Index chunk, Visit) const;

  ConvolutionGeometry geometry_;
  Index width_, chunks_per_group_;
  std::vector<std::vector<Index>> taps_;  // Of each target phase, as positions in the kernel.
};

}  // namespace shohin::kernels::cpu
