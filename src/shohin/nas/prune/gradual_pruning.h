// Takes the weights away while a network trains (Zhu and Gupta, 2017), and lets some grow back (Evci et al., 2020).
#pragma once

#include "shohin/nas/loss_probe.h"
#include "shohin/nas/prune/keep_ratios.h"
#include "shohin/train/session.h"

namespace shohin {

class GradualPruning {
 public:
  /// From this share of the run on, the masks are final.
  static constexpr double kSettled = 0.6;

  /// Gives every layer a mask, so it comes before the session runs. The session must outlive it.
  GradualPruning(const Session&, std::vector<PrunableLayer>, KeepRatios);

  /// Call it after each step, with the share of the run that is done.
  void advance_to(double share);

 private:
  const Session& session_;
  std::vector<PrunableLayer> layers_;
  KeepRatios keep_;
  LossProbe probe_;
  Tensors gradients_;
  std::optional<Plan> plan_;  // Of the gradients, masked weights' too.
  std::optional<Index> round_;
};

}  // namespace shohin
