// A graph after fusion: steps that read and write numbered values, with the element-wise work held in chains.
#pragma once

#include "shohin/core/op.h"

namespace shohin {

/// An index into Program::values.
using ValueId = int;
inline constexpr ValueId kNoValue = -1;

/// data * scale + shift, the last two per channel. A scalar or per-channel operand is a shift alone.
struct Term {
  ValueId data = kNoValue;
  ValueId scale = kNoValue;
  ValueId shift = kNoValue;
};

/// A pointwise, affine or reduction op, applied to the value that runs through a chain.
struct Link {
  const Op* op;
  Term operand;
  bool swapped = false;          // The running value is the op's second input.
  std::vector<ValueId> results;  // Of a reduction.
};

struct Chain {
  Term head;
  std::vector<Link> links;

  bool is_plain() const { return links.empty() && head.scale == kNoValue && head.shift == kNoValue; }
};

inline constexpr int kMaxReductionsPerStep = 3;

struct Step {
  const Node* node;  // Whose op emits the kernels.
  std::vector<Chain> inputs;
  std::vector<Link> epilogue;  // Between the op's first result and `outputs[0]`.
  std::vector<ValueId> outputs;

  /// Every value that the step reads from memory, or writes there.
  std::vector<ValueId> reads() const;
  std::vector<ValueId> writes() const;
};

struct Value {
  Tensor tensor;
  ValueId view_of = kNoValue;
};

struct Program {
  std::vector<Value> values;
  std::vector<Step> steps;
  std::vector<ValueId> outputs;
};

/// Appends the values that a term, links or a chain read.
void collect_reads(const Term&, std::vector<ValueId>&);
void collect_reads(const std::vector<Link>&, std::vector<ValueId>&);
void collect_reads(const Chain&, std::vector<ValueId>&);

}  // namespace shohin
