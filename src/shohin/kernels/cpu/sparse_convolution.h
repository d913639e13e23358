// A convolution most of whose weights are zero, in inference.
//
// A tile is a few vectors of neighbouring targets. Each source and tap gets a row of the values that meet them. Each
// target channel then adds up the rows that it has weights for, in registers, and never sees the others.
#pragma once

#include "shohin/kernels/cpu/convolution_job.h"

namespace shohin::kernels::cpu {

class SparseConvolution final : public ConvolutionJob {
 public:
  /// Whether it can do the layer, and should be quicker than a dense way with this many weights left.
  static bool pays(const Microkernels&, const ConvolutionGeometry&, Index nonzeros);

  /// The geometry has a pattern. Unless the layer is pointwise, its source is a plain tensor.
  SparseConvolution(const Machine&, const Convolution&);

 private:
  void run_share(const Share&) const override;
  void list_moves(const ConvolutionGeometry&, Range targets);
  const float* stage(Index tile, Range targets, float* rows) const;

  const SparsePattern& pattern_;
  Index tile_length_, source_pitch_, stride_;
  bool reads_in_place_;
  std::optional<Outlet> outlet_;
  std::vector<std::int32_t> offsets_;     // Of each weight's row.
  std::vector<std::vector<Move>> moves_;  // That fill one source's rows, for each tile.
  Index rows_at_ = 0, sums_at_ = 0;       // In scratch memory.
};

/// Writes the weights of some targets in the pattern's order, each times its target's scale.
void pack_sparse(const WeightPacking&, Range targets);

}  // namespace shohin::kernels::cpu
