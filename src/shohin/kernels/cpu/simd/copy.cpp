#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

template <class CopyRow>
HWY_INLINE void for_each_row(const CopyCall& call, CopyRow copy_row) {
  const CopyCall::Strides in = call.from_strides;
  const CopyCall::Strides out = call.to_strides;
  for (Index c = 0; c < call.channels; ++c) {
    for (Index image = 0; image < call.images; ++image) {
      const float* from = call.from + c * in.channel + image * in.image;
      float* to = call.to + c * out.channel + image * out.image;
      for (Index row = call.rows; row > 0; --row, from += in.row, to += out.row) copy_row(from, to);
    }
  }
}

template <int Lanes>
void copy_cells(const CopyCall& call) {
  const hn::CappedTag<float, Lanes> tag;
  const Index cells = call.cells;
  const Index in = call.from_strides.cell;
  const Index out = call.to_strides.cell;
  for_each_row(call, [&](const float* from, float* to) {
    for (Index i = 0; i < cells; ++i) hn::StoreU(hn::LoadU(tag, from + i * in), tag, to + i * out);
  });
}

void copy_runs(const CopyCall& call) {
  const Index length = call.cells * call.lanes;
  for_each_row(call, [&](const float* from, float* to) {
    Index i = 0;
    for (; i + kLanes <= length; i += kLanes) store(load(from + i), to + i);
    if (i < length) store_first(load_first(from + i, length - i), to + i, length - i);
  });
}

/// Every second float: a stride-2 layer on a single image.
void copy_evens(const CopyCall& call) {
  const Index cells = call.cells;
  for_each_row(call, [&](const float* from, float* to) {
    for (Index i = 0; i < cells; i += kLanes) {
      const Index left = 2 * (cells - i) - 1;
      const Vector low = load_first(from + 2 * i, HWY_MIN(left, kLanes));
      const Vector high = left > kLanes ? load_first(from + 2 * i + kLanes, HWY_MIN(left - kLanes, kLanes)) : low;
      store_first(hn::ConcatEven(kTag, high, low), to + i, HWY_MIN(cells - i, kLanes));
    }
  });
}

}  // namespace

void copy(const CopyCall& call) {
  const Index in = call.from_strides.cell;
  const Index out = call.to_strides.cell;
  if (call.lanes == kLanes) return copy_cells<kLanes>(call);
  if (in == call.lanes && out == call.lanes) return copy_runs(call);
  if (in == 2 && out == 1) return copy_evens(call);
  if (call.lanes == 1) return copy_cells<1>(call);
  if (call.lanes == 2) return copy_cells<2>(call);
  if (call.lanes == 4) return copy_cells<4>(call);
  copy_cells<8>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
