// Runs sources and sinks on boxes of a tensor, and merges the reductions that tasks gather on the way.
#pragma once

#include <array>
#include <optional>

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

/// Collects the pieces of a Lookahead.
class LookaheadList {
 public:
  void add(const float* tensor, Index run, const Box&);
  /// Spreads what was added over this many multiply-adds, and empties the list for the next use.
  Lookahead take(Index products);

 private:
  std::array<const float*, 3072> pieces_;  // More would not stay in the second-level cache.
  Index size_ = 0;
};

class ChainRunner {
 public:
  /// A chain over a tensor of `channels` runs of `run` elements. `destination` is where `drain` stores.
  ChainRunner(const Microkernels& simd, std::vector<Stage> stages, Index channels, Index run,
              float* destination = nullptr);

  /// If the chain only loads a tensor, that tensor.
  const float* plain_source() const;
  /// If the chain is a source that a microkernel can compute.
  std::optional<Inlet> inlet() const;
  /// If the chain only stores a tensor, that tensor.
  float* plain_destination() const { return stages_.empty() ? destination_ : nullptr; }
  Index run() const { return run_; }

  /// As a source: computes a box into `tile`.
  void fill(const Box&, float* tile, Pitch) const;
  /// As a sink: takes a box from `tile`, or from the chain's own load if that is null.
  void drain(const Box&, const float* tile, Pitch, Partial* partials) const;

  /// Every tensor that the chain reads or writes.
  const std::vector<const float*>& tensors() const { return tensors_; }
  /// Adds a box of every tensor that the chain reads or writes.
  void announce(const Box&, LookaheadList&) const;
  /// For tensors that `other` will have brought into the cache.
  void skip_announcing(const ChainRunner& other);

  // Tasks that share a channel each reduce into a slot of their own, and `merge` adds the slots in order.
  int reductions() const { return reductions_; }
  bool reduces() const { return reductions_ > 0; }
  Index floats_for(Index slots) const;
  /// Empties some channels of a slot, and returns the slot for `drain`.
  Partial* open_slot(float* memory, Index slot, Range channels) const;
  void merge(const float* memory, Index slots) const;

 private:
  /// Some consecutive stages, and their loop.
  struct Segment {
    std::size_t first_stage;
    int first_reduction;
    void (*run)(const ChainCall&);
  };

  /// From `tile`, or from the chain's own load if that is null, to `out` unless that is null.
  void run_box(const Box&, const float* tile, Pitch tile_pitch, float* out, Pitch out_pitch, Partial* partials) const;
  void run_segments(const ChainCall&) const;

  std::vector<Stage> stages_;
  Term head_;
  std::vector<Segment> segments_;
  std::vector<const float*> tensors_;
  Index channels_, run_;
  float* destination_;
  int reductions_ = 0;
};

}  // namespace shohin::kernels::cpu
