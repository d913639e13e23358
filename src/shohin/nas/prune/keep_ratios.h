// The share of its weights that each layer keeps, under limits on both the weights and the work (equations 22 and 26).
#pragma once

#include <array>

#include "shohin/nas/prune/layers.h"

namespace shohin {

using KeepRatios = std::vector<double>;

/// What the layers have now, which is all unless they were pruned before.
KeepRatios present_ratios(const std::vector<PrunableLayer>&);

enum class PruningRule : std::uint8_t {
  uniform,
  global,  // One threshold on all importances.
  erk,     // In proportion to the sum of a weight's sizes over their product (Evci et al., 2020).
  lamp,    // One threshold on each square's share of those at least as large in its layer (Lee et al., 2021).
};

class Allowance {
 public:
  /// At most this many weights of the layers, and this many multiply-adds in them. The layers must outlive it.
  Allowance(const std::vector<PrunableLayer>& layers, Index weights, Index macs)
      : layers_(layers), limits_{weights, macs} {}

  /// To no more than these ratios take.
  void tighten_to(const KeepRatios&);

  KeepRatios least() const;
  bool admits(const KeepRatios&) const;

  // These need `least()` to be admitted.

  /// The rule's most generous setting that meets both limits.
  KeepRatios by_rule(PruningRule) const;
  /// The ratios with the largest product. Each layer then takes an equal part of the limits, or all its weights.
  KeepRatios in_equal_parts() const;
  /// Scales the ratios until both limits are met and, where possible, used up. A layer yields to each limit by how much
  /// of that it takes.
  KeepRatios repaired(const KeepRatios&) const;

 private:
  Index taken_by(const KeepRatios&, int limit) const;
  bool meets(const KeepRatios& ratios, int limit) const { return taken_by(ratios, limit) <= limits_.at(limit); }
  KeepRatios bounded(const std::function<double(std::size_t layer)>& keep) const;

  const std::vector<PrunableLayer>& layers_;
  std::array<Index, 2> limits_;
};

}  // namespace shohin
