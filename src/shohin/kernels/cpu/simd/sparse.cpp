// The loop of SparseConvolution.
#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

/// Each weight costs a load for each vector, so the loads and not the multiply-adds set the pace. Two sets of sums take
/// the weights in turns, or the multiply-adds would wait for each other.
template <int Vectors>
HWY_NOINLINE void multiply_rows(const SparseCall& arguments) {
  const SparseCall call = arguments;
  const Index last_lanes = call.length - (Vectors - 1) * kLanes;
  Index entry = call.row_starts[0];
  for (Index row = 0; row < call.rows; ++row) {
    Vector sums[SparsePattern::kGrain][Vectors];
    SHOHIN_UNROLL for (int v = 0; v < Vectors; ++v) sums[0][v] = splat(call.to.shift ? call.to.shift[row] : 0),
                                                    sums[1][v] = splat(0);
    for (const Index end = call.row_starts[row + 1]; entry < end; entry += SparsePattern::kGrain) {
      SHOHIN_UNROLL for (int turn = 0; turn < SparsePattern::kGrain; ++turn) {
        const float* from = call.source + call.offsets[entry + turn];
        asm("" : "+r"(from));  // An address without an index register is one operation less on Intel.
        const Vector weight = splat(call.weights[entry + turn]);
        SHOHIN_UNROLL for (int v = 0; v < Vectors; ++v) sums[turn][v] =
            hn::MulAdd(load(from + v * kLanes), weight, sums[turn][v]);
      }
    }
    const Index at = row * call.target_pitch;
    SHOHIN_UNROLL for (int v = 0; v < Vectors; ++v) {
      sums[0][v] += sums[1][v];
      write_sums(call.to, v + 1 < Vectors ? kLanes : last_lanes,
                 [&](auto visit) SHOHIN_INLINE { visit(sums[0][v], at + v * kLanes); });
    }
  }
}

}  // namespace

void multiply_sparse(const SparseCall& call) {
  with_constant<SparseCall::kMostVectors>(vectors_in(call.length),
                                          [&](auto vectors) { multiply_rows<vectors()>(call); });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
