// Data-parallel training: each rank takes a part of the batch, and all take the same step along the mean gradient.
#pragma once

#include "shohin/optim/optimizer.h"
#include "shohin/train/ranks.h"

namespace shohin {

/// The first half of a training step, as a plan of its own. Its results go through the host to the other ranks.
class GradientExchange {
 public:
  /// `losses` are the ones to report, and `own` the gradients on this rank's images.
  GradientExchange(RanksPtr, const DevicePtr&, const Tensor& losses, Gradients own, std::uint64_t seed);

  Plan& plan() { return plan_; }
  /// Inputs that stand for the mean gradients, in the plan of the second half.
  const Gradients& means() const { return means_; }

  /// Runs the first half, and gives `second_half` its inputs. The running statistics become their means too.
  void run(Plan& second_half);
  /// The means in the last run.
  std::vector<float> losses() const { return {buffer_.begin(), buffer_.begin() + outputs_[0].elements()}; }

 private:
  RanksPtr ranks_;
  Gradients means_;
  Tensors outputs_;  // The losses, and then the gradients.
  Parameters statistics_;
  Plan plan_;
  std::vector<float> buffer_;
};

/// Those of these parameters that are running statistics become their means over the ranks.
void average_statistics(const Ranks&, const Parameters&);

}  // namespace shohin
