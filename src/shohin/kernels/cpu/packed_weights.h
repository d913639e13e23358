// Weights in the order in which the products read them. Weight gradients are gathered in the same order.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

/// A weight's place is the sum of these three: it is a tensor whose batch is the coarse channels.
class WeightLayout {
 public:
  explicit WeightLayout(const ConvolutionGeometry& g)
      : lanes_(g.weight_lanes), taps_(g.taps()), fine_pitch_(g.coarse_channels * g.taps()) {}

  Index coarse(Index channel) const { return (channel & -lanes_) * taps_ + (channel & (lanes_ - 1)); }
  Index fine(Index channel_of_group) const { return channel_of_group * fine_pitch_; }
  Index tap(Index index) const { return index * lanes_; }

 private:
  Index lanes_, taps_, fine_pitch_;
};

/// The order is [group][chunk of targets][target phase][source][tap of that phase][target], and for Winograd's
/// algorithm [chunk of targets][point][source][target].
class PackedWeights {
 public:
  PackedWeights(const Microkernels&, const ConvolutionGeometry&);

  Index size() const { return chunks() * chunk_pitch(); }
  Index chunks() const { return geometry_.groups * chunks_per_group_; }
  Index chunks_per_group() const { return chunks_per_group_; }
  Index chunk_pitch() const { return chunk_pitch_; }
  Index width() const { return width_; }
  /// The taps of each target phase, as positions in the kernel.
  const std::vector<std::vector<Index>>& taps() const { return taps_; }

  /// Fills some chunks of `packed` from the weight tensor, times each target's `scale` unless that is null.
  void pack(Range chunks, const float* weights, const float* scale, float* packed) const;
  /// Writes some chunks of the weight tensor: the sum of `copies` packed ones that lie `pitch` apart.
  /// The first copy is overwritten.
  void unpack(const TrainingMicrokernels&, Range chunks, float* packed, Index copies, Index pitch,
              float* weights) const;

 private:
  class Block;

  /// A tap's row for source s is `first + s * step`.
  struct TapRows {
    Index tap, first, step;
  };

  template <class Visit>
  void for_each_part(Range chunks, Visit) const;
  /// From some sources' nine taps to their points.
  TransformCall transform_of(Range sources) const;

  const Microkernels& simd_;
  ConvolutionGeometry geometry_;
  Index winograd_, width_, chunks_per_group_, chunk_pitch_;
  std::vector<std::vector<Index>> taps_;
  std::vector<TapRows> rows_;
};

}  // namespace shohin::kernels::cpu
