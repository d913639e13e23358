// Translates the chains that fusion built into the form that kernels take.
#pragma once

#include "shohin/core/launch.h"
#include "shohin/kernels/backend.h"

namespace shohin {

/// Implemented by every op whose role is pointwise, affine or reduction.
class Chainable {
 public:
  virtual ~Chainable() = default;

  /// `swapped`: the running value is the op's second input.
  virtual kernels::Function function(bool swapped) const = 0;
};

kernels::Source source_of(const Launch&, std::size_t input);
/// The step's epilogue and its first output, if it has one.
kernels::Sink sink_of(const Launch&);

/// Emits a step that is nothing but a chain, over a tensor of this shape.
void emit_chain(Launch&, const Shape&);

}  // namespace shohin
