// The weights that pruning may take, and which of them go first.
#pragma once

#include "shohin/core/graph.h"

namespace shohin {

/// The kernel of a convolution, or the matrix of a linear layer.
class PrunableLayer {
 public:
  /// `norm` is the batch norm that follows it, or absent.
  PrunableLayer(Parameter weight, Index macs, Tensor norm)
      : weight_(std::move(weight)), macs_(macs), norm_(std::move(norm)) {}

  const Parameter& weight() const { return weight_; }
  Index size() const { return weight_.elements(); }
  /// The multiply-adds that each weight takes part in: half of the paper's computational intensity.
  Index uses() const { return macs_ / size(); }
  /// The share of its weights that leaves one for each output, on average.
  double least_keep() const {
    return std::max(0.002, static_cast<double>(weight_.size(0)) / static_cast<double>(size()));
  }
  Index kept_at(double keep) const {
    return std::max<Index>(1, static_cast<Index>(keep * static_cast<double>(size())));
  }

  /// Each weight's magnitude as the next layer feels it, which is after its batch norm's scale.
  std::vector<float> importances() const;

 private:
  friend std::vector<PrunableLayer> prunable_layers(const Graph&);

  Parameter weight_;
  Index macs_;
  Tensor norm_;
};

/// The network is recorded on one image.
std::vector<PrunableLayer> prunable_layers(const Graph&);

/// Ones for the `count` largest scores, and zeros elsewhere.
std::vector<float> mask_of_largest(std::span<const float> scores, Index count);

}  // namespace shohin
