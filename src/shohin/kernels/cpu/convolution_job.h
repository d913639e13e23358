// What the CPU's ways of convolving share: the tasks, and the merging of what they have summed.
#pragma once

#include "shohin/kernels/cpu/chain_runner.h"
#include "shohin/kernels/cpu/convolution_work.h"
#include "shohin/kernels/cpu/packed_weights.h"

namespace shohin::kernels::cpu {

class ConvolutionJob : public Job {
 public:
  /// How the work is cut into tasks.
  struct Split {
    Index tiles;
    Index slots;  // Tasks that share the tiles,
    Index group_parts = 1;
    Index target_parts = 1;  // and the targets of one group.
    Index group_grain = 1;
  };

  /// `training` may be null unless a weight gradient is asked for.
  ConvolutionJob(const Machine&, const TrainingMicrokernels* training, const ConvolutionGradient&, Split);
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
  /// Where the packed weights of one target of a group start.
  Index chunk_at(Index group, Index target) const;

  const Split split_;
  const Microkernels& simd_;
  const TrainingMicrokernels* training_;
  const ConvolutionWork work_;
  const PackedWeights packing_;
  const float* const weights_;
  ChainRunner source_, sink_, companion_;

 private:
  Index gradient_pitch() const { return round_up(packing_.size(), kCacheLine); }
  float* gradient_slot(Memory memory, Index slot) const;

  float* weight_gradient_;
  Index unpack_tasks_ = 0;
  Index scratch_ = 0;
};

}  // namespace shohin::kernels::cpu
