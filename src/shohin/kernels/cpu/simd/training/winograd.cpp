// The weight gradient runs the linear maps of the targets and of the weights backwards.
#include "shohin/kernels/cpu/simd/winograd.h"

#include "shohin/kernels/cpu/simd/training/loops.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void transform_companion(const TransformCall& call) {
  transform<[](const auto& w) { return w.at.transposed(); }>(call);
}

void restore_gradient(const TransformCall& call) {
  transform<[](const auto& w) { return w.g.transposed(); }>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
