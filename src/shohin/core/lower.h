// The first pass of `compile`: binds the mode, expands every op into primitives and merges equal nodes.
#pragma once

#include "shohin/core/op.h"

namespace shohin {

struct Lowered {
  /// Leaves and primitives, in the order in which they should run. Effects come last.
  Tensors nodes;
  /// What each of the requested outputs became.
  Tensors outputs;
  /// The input that random ops read, if there are any.
  Tensor random_counter;
};

Lowered lower(const Tensors& outputs, const CompileOptions&, const Device&);

}  // namespace shohin
