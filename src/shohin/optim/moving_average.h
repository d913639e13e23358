// An exponential moving average (EMA) of parameters, updated in the plan that trains them.
#pragma once

#include "shohin/core/plan.h"

namespace shohin {

class MovingAverage {
 public:
  /// Make it after the optimiser, so that it sees each step's result. It follows weights and statistics.
  MovingAverage(const Parameters&, float decay);

  /// `outputs` and the average's effects: what to compile.
  Tensors with_step(Tensors outputs) const;

  /// Call before each run of the plan. The average is unbiased: the starting values have no share in it.
  void prepare(Plan&);
  /// For averages that were given the values that this many steps left.
  void resume_after(Index steps) { steps_ = steps; }

  /// Exchanges the parameters' values with their averages. A second call undoes the first.
  void swap();

 private:
  float decay_;
  Index steps_ = 0;
  Tensor keep_, take_;
  std::vector<std::pair<Parameter, Parameter>> pairs_;
  Tensors effects_;
};

}  // namespace shohin
