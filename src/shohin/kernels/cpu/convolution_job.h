// What the CPU's two ways of convolving share: tiles, their staging through chains, tasks, and the merging of what
// the tasks have summed. Both serve plain and transposed convolutions, with or without the weight gradient.
#pragma once

#include "shohin/kernels/cpu/packed_weights.h"
#include "shohin/kernels/cpu/tile_transfer.h"
#include "shohin/kernels/cpu/tiling.h"

namespace shohin::kernels::cpu {

class ConvolutionJob : public Job {
 public:
  /// `training` may be null unless a weight gradient is asked for.
  ConvolutionJob(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);
  ConvolutionJob(const ConvolutionJob&) = delete;
  ConvolutionJob& operator=(const ConvolutionJob&) = delete;

  Needs needs() const final;
  void run(int phase, Index task, Memory) const final;

 protected:
  /// A task's work: some tiles of some groups, for some of their targets.
  struct Share {
    Range tiles, groups, targets;
    Index slot;
    float* gradient;  // The slot's own, packed.
    Memory memory;
  };

  virtual void run_share(const Share&) const = 0;

  /// Adds to each task's scratch memory, and returns the offset.
  Index reserve(Index floats) { return std::exchange(scratch_, scratch_ + round_up(floats, kCacheLine)); }

  Extent origin_of(Index tile) const;
  /// The floats that the products cover in each phase of a tile.
  Index length_at(Extent origin) const;
  /// Where the packed weights of one target of a group start.
  Index chunk_at(Index group, Index target) const;

  const Microkernels& simd_;
  const TrainingMicrokernels* training_;
  const ConvolutionWork work_;
  const Tiling tiling_;
  const AxisTaps y_, x_;  // The work's, unfolded if the tiling needs that.
  const PackedWeights packing_;
  const float* const weights_;
  const TileGrid source_grid_, target_grid_;
  const std::vector<std::int32_t> positions_, places_;  // Of a tile's vectors in those two.
  ChainRunner source_, sink_, companion_;
  const TileTransfer source_tiles_, sink_tiles_, companion_tiles_;
  Index temporary_ = 0;  // The transfers' scratch memory.

 private:
  Index gradient_pitch() const { return round_up(packing_.size(), kCacheLine); }
  float* gradient_slot(Memory memory, Index slot) const;

  float* weight_gradient_;
  Index unpack_tasks_ = 0;
  Index scratch_ = 0;
};

/// The job that suits the geometry.
KernelPtr make_convolution(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&);

}  // namespace shohin::kernels::cpu
