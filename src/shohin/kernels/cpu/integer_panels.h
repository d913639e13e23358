// An int8 layer counted in words, and its weights in the order in which the products read them.
#pragma once

#include "shohin/kernels/cpu/integer_calls.h"
#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

/// The order is [group][word of targets][target phase], and each of those is a panel.
///
/// A group must be whole words. So small ones are joined, with zeros for the weights between them: a depthwise layer
/// becomes groups of one word.
class IntegerPanels {
 public:
  IntegerPanels(const Microkernels&, const IntegerMicrokernels&, const ConvolutionGeometry&);

  /// The layer from words to words, or else to floats.
  ConvolutionGeometry in_words(bool gives_words) const;

  Index targets_per_group() const { return targets_; }
  Index count() const { return groups_ * ceil_div(targets_, word_); }
  Index pitch() const { return starts_.back(); }
  Index start_of(Index phase) const { return starts_[phase]; }

  /// A word whose every channel is 0.
  float zero_word(const ByteGrid&) const;
  /// Fills all phases of one word of targets.
  void pack(Index index, const IntegerPacking&) const;

 private:
  std::uint32_t in_place(int value, Index channel) const;
  void pack_row(Index group, Index target, Index phase, const IntegerPacking&, float* row) const;

  ConvolutionGeometry geometry_;
  Index word_;
  int bias_;
  Index groups_, sources_, targets_;  // After joining. The last two are channels per group.
  std::vector<std::vector<Index>> taps_;
  std::vector<Index> starts_{0};
};

}  // namespace shohin::kernels::cpu
