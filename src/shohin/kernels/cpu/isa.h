// Which instruction sets this build has and this processor runs.
#pragma once

#include <string_view>
#include <vector>

#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

/// Best first. Empty on an x86 processor without SSE4.2.
std::vector<Isa> supported_isas();

std::string_view name_of(Isa);

/// Calls `use.template operator()<isa>()`, which is instantiated only for this architecture's sets.
template <class Use>
decltype(auto) with_isa([[maybe_unused]] Isa isa, Use use) {
#if defined(__x86_64__)
  if (isa == Isa::avx512 || isa == Isa::avx512_vnni) return use.template operator()<Isa::avx512>();
  if (isa == Isa::avx2 || isa == Isa::avx2_vnni) return use.template operator()<Isa::avx2>();
  return use.template operator()<Isa::sse4>();
#else
  return use.template operator()<Isa::neon>();
#endif
}

inline const Microkernels& microkernels_of(Isa isa) {
  return with_isa(isa, []<Isa I>() -> const Microkernels& { return microkernels<I>(); });
}

}  // namespace shohin::kernels::cpu
