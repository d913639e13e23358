// Element-wise work that no other kernel could take on.
#pragma once

#include "shohin/kernels/cpu/chain_runner.h"

namespace shohin::kernels::cpu {

class MapJob final : public Job {
 public:
  MapJob(const Machine&, const Map&);

  Needs needs() const override;
  void run(int phase, Index task, Memory) const override;

 private:
  Index channels_;
  float* copy_;  // Where a chain without work puts its bits.
  ChainRunner chain_;
  Division split_;
};

}  // namespace shohin::kernels::cpu
