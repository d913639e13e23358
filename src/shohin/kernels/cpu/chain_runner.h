// Runs sources and sinks on boxes of a tensor, and merges the reductions that tasks gather on the way.
#pragma once

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

/// `rows` runs of `length` elements in each of some channels, the first at `offset` within its channel.
struct Box {
  Range channels;
  Index offset = 0;
  Index length = 0;
  Index rows = 1;
  Index row_pitch = 0;
};

class ChainRunner {
 public:
  /// A chain over a tensor of `channels` runs of `run` elements. `destination` is where `drain` stores.
  ChainRunner(const Microkernels& simd, std::vector<Stage> stages, Index channels, Index run,
              float* destination = nullptr);

  /// If the chain only loads a tensor, that tensor.
  const float* plain_source() const;
  /// If the chain only stores a tensor, that tensor.
  float* plain_destination() const { return stages_.empty() ? destination_ : nullptr; }
  Index run() const { return run_; }

  /// As a source: computes a box into `tile`.
  void fill(const Box&, float* tile, Pitch) const;
  /// As a sink: takes a box from `tile`, or from the chain's own load if that is null.
  void drain(const Box&, const float* tile, Pitch, Partial* partials) const;

  // Tasks that share a channel each reduce into a slot of their own, and `merge` adds the slots in order.
  bool reduces() const { return reductions_ > 0; }
  Index floats_for(Index slots) const;
  /// Empties some channels of a slot, and returns the slot for `drain`.
  Partial* open_slot(float* memory, Index slot, Range channels) const;
  void merge(const float* memory, Index slots) const;

 private:
  ChainCall call_for(const Box&) const;

  const Microkernels& simd_;
  std::vector<Stage> stages_;
  Index channels_, run_;
  float* destination_;
  int reductions_ = 0;
};

/// Shares out `channels` times `units` of work: by channel first, which needs no more slots.
struct ChannelSplit {
  Index parts = 1;
  Index slots = 1;

  ChannelSplit(Index tasks, Index channels, Index units)
      : parts(std::min(tasks, channels)), slots(std::min(ceil_div(tasks, parts), units)) {}
  Index tasks() const { return parts * slots; }
};

}  // namespace shohin::kernels::cpu
