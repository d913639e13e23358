#include "shohin/kernels/cpu/isa.h"

#include <array>

namespace shohin::kernels::cpu {

std::vector<Isa> supported_isas() {
#if defined(__x86_64__)
  // The same features that cmake/Kernels.cmake lets the compiler use.
  const bool sse4 = __builtin_cpu_supports("sse4.2");
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  std::vector<Isa> isas;
  if (avx2 && avx512) isas.push_back(Isa::avx512);
  if (avx2) isas.push_back(Isa::avx2);
  if (sse4) isas.push_back(Isa::sse4);
  return isas;
#else
  return {Isa::neon};
#endif
}

std::string_view name_of(Isa isa) {
  constexpr std::array kNames{"sse4", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<std::size_t>(isa));
}

}  // namespace shohin::kernels::cpu
