#include "shohin/kernels/cpu/simd/winograd.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

void transform_sources(const TransformCall& call) {
  transform<[](const auto& w) { return w.bt; }>(call);
}

void transform_weights(const TransformCall& call) {
  transform<[](const auto& w) { return w.g; }>(call);
}

void restore_targets(const TransformCall& call) {
  transform<[](const auto& w) { return w.at; }>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
