#include "shohin/kernels/cpu/isa.h"

#include <array>

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace shohin::kernels::cpu {

#if defined(__x86_64__)
namespace {

/// Not every compiler has a name for it.
bool has_avx_vnni() {
  static const bool has = [] {
    std::array<unsigned, 4> registers{};
    auto& [a, b, c, d] = registers;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 && (a & bit_AVXVNNI) != 0;
  }();
  return has;
}

}  // namespace
#endif

std::vector<Isa> supported_isas() {
#if defined(__x86_64__)
  // The same features that cmake/Kernels.cmake lets the compiler use.
  const bool sse4 = __builtin_cpu_supports("sse4.2");
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  std::vector<Isa> isas;
  if (avx2 && avx512 && __builtin_cpu_supports("avx512vnni")) isas.push_back(Isa::avx512_vnni);
  if (avx2 && avx512) isas.push_back(Isa::avx512);
  if (avx2 && has_avx_vnni()) isas.push_back(Isa::avx2_vnni);
  if (avx2) isas.push_back(Isa::avx2);
  if (sse4) isas.push_back(Isa::sse4);
  return isas;
#else
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? std::vector{Isa::neon_dot, Isa::neon} : std::vector{Isa::neon};
#endif
}

std::string_view name_of(Isa isa) {
  constexpr std::array kNames{"sse4", "avx2", "avx512", "neon", "avx2-vnni", "avx512-vnni", "neon-dot"};
  return kNames.at(static_cast<std::size_t>(isa));
}

}  // namespace shohin::kernels::cpu
