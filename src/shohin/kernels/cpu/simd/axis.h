// The traversal that every microkernel on an axis map shares.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

using Entry = SparseMatrix::Entry;

/// Calls `body(tag, begin, end, column_zero, row_at)` for each vector of each row: the row's entries, the
/// vector's offset in column 0 of the input, and its offset in the output.
template <class Body>
HWY_INLINE void for_each_row_vector(const AxisCall& call, Body body) {
  for (Index outer = 0; outer < call.outer; ++outer) {
    const Entry* begin = call.entries + (call.first_row ? call.row_ends[call.first_row - 1] : 0);
    for (Index row = call.first_row; row < call.last_row; ++row) {
      const Entry* end = call.entries + call.row_ends[row];
      for_each_vector(call.length, [&](auto tag, Index i) SHOHIN_INLINE {
        body(tag, begin, end, outer * call.columns * call.inner + i, (outer * call.rows + row) * call.inner + i);
      });
      begin = end;
    }
  }
}

template <class V>
HWY_INLINE V larger_or_nan(V best, V v) {
  return hn::IfThenElse(hn::IsNaN(v), v, at_least(v, best));
}

/// The largest input of a row, or NaN if it has one.
template <class D>
HWY_INLINE hn::Vec<D> row_maximum(D tag, const Entry* entry, const Entry* end, const float* in, Index inner) {
  auto best = hn::Set(tag, -__builtin_inff());
  for (; entry != end; ++entry) best = larger_or_nan(best, hn::LoadU(tag, in + entry->column * inner));
  return best;
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
