// An axis map, or the gradient of a maximum, in blocks that stay in cache between source, map and sink.
#pragma once

#include "shohin/kernels/cpu/chain_runner.h"

namespace shohin::kernels::cpu {

class AxisJob final : public Job {
 public:
  AxisJob(const Machine&, const AxisMap&);
  AxisJob(const Machine&, const TrainingMicrokernels&, const MaximumGradient&);

  Needs needs() const override;
  void run(int phase, Index task, Memory) const override;

 private:
  AxisJob(const Machine&, const AxisMap&, Index out_size);

  AxisCall call_for(Index outer) const;
  void run_blocks(Index task, Memory) const;
  void run_slice(Index task) const;
  bool sliced() const;

  SparseMatrix matrix_;
  std::vector<Shuffle> shuffles_;
  std::vector<float> dense_row_;
  Index channels_, outer_, inner_;
  Index in_step_, out_step_;  // Elements per outer index.
  Index block_;               // Outer indices per block.
  Index tasks_;
  ChainRunner source_, sink_;
  Division split_;
  void (*map_)(const AxisCall&);
  void (*route_)(const AxisCall&, const float*) = nullptr;
  const float* gradient_ = nullptr;
};

}  // namespace shohin::kernels::cpu
