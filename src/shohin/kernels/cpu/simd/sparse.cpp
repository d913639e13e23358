// The loop of SparseConvolution.
#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

/// Each weight costs a load for each vector, so the loads and not the multiply-adds set the pace. Several sets of sums
/// take the weights in turns, or the multiply-adds would wait for each other.
template <int Vectors>
HWY_NOINLINE void multiply_rows(const SparseCall& arguments) {
  constexpr int kGrain = SparsePattern::kGrain;
  constexpr int kTurns = Vectors == 1 ? 2 * kGrain : kGrain;
  const SparseCall call = arguments;
  const Index last_lanes = call.length - (Vectors - 1) * kLanes;
  Index entry = call.row_starts[0];
  for (Index row = 0; row < call.rows; ++row) {
    Vector sums[kTurns][Vectors];
    SHOHIN_UNROLL for (int i = 0; i < kTurns * Vectors; ++i) sums[i / Vectors][i % Vectors] =
        splat(i < Vectors && call.to.shift ? call.to.shift[row] : 0);
    const auto take = [&](int turns) SHOHIN_INLINE {
      SHOHIN_UNROLL for (int turn = 0; turn < turns; ++turn, ++entry) {
        const float* from = call.source + call.offsets[entry];
        if (Vectors > 1) asm("" : "+r"(from));  // One addition then serves all the loads.
        const Vector weight = splat(call.weights[entry]);
        SHOHIN_UNROLL for (int v = 0; v < Vectors; ++v) sums[turn][v] =
            hn::MulAdd(load(from + v * kLanes), weight, sums[turn][v]);
      }
    };
    const Index end = call.row_starts[row + 1];
    while (entry + kTurns <= end) take(kTurns);
    if (kTurns > kGrain && entry < end) take(kGrain);
    const Index at = row * call.target_pitch;
    SHOHIN_UNROLL for (int v = 0; v < Vectors; ++v) {
      SHOHIN_UNROLL for (int turn = 1; turn < kTurns; ++turn) sums[0][v] += sums[turn][v];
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
