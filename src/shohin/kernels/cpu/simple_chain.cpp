#include "shohin/kernels/cpu/simple_chain.h"

#include <span>

namespace shohin::kernels::cpu {
namespace {

using Stages = std::span<const Stage>;

/// Nothing unless the stages are one activation that clamps, or none.
std::optional<Clamp> as_clamp(Stages stages) {
  if (stages.empty()) return Clamp{};
  if (stages.size() == 1 && stages[0].function == Function::relu) return Clamp{1, 0};
  if (stages.size() == 1 && stages[0].function == Function::relu6) return Clamp{2, 0, 6};
  return std::nullopt;
}

bool is_tensor(const Term& t) { return t.data && !t.scale && !t.shift; }
bool is_channel_shift(const Term& t) { return !t.data && !t.scale && t.shift && !t.scalar_shift; }

}  // namespace

bool is_plain(const Source& source) { return source.size() == 1 && is_tensor(source[0].operand); }

std::optional<Inlet> simplify(const Source& source) {
  if (source.empty()) return std::nullopt;
  const Term& head = source[0].operand;
  const auto clamp = as_clamp(Stages(source).subspan(1));
  if (!clamp || !head.data || head.scalar_shift) return std::nullopt;
  return Inlet{head.data, head.scale, head.shift, *clamp};
}

std::optional<Outlet> simplify(const Sink& sink) {
  Outlet outlet{.data = sink.data};
  Stages rest = sink.stages;
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const Term& term = rest[0].operand;
    const bool adds = rest[0].function == Function::add;
    if ((adds || rest[0].function == Function::affine) && is_channel_shift(term) && !outlet.shift) {
      outlet.shift = term.shift;
    } else if (adds && is_tensor(term) && !outlet.addend) {
      outlet.addend = term.data;
    } else {
      break;
    }
  }
  const auto clamp = as_clamp(rest);
  if (!clamp || !sink.data) return std::nullopt;
  outlet.clamp = *clamp;
  return outlet;
}

bool is_simple_depthwise(const Convolution& c) {
  const auto inlet = simplify(c.source);
  return is_depthwise(c.geometry) && inlet && !inlet->scale && !inlet->shift && inlet->clamp.bounds < 2 &&
         simplify(c.sink);
}

}  // namespace shohin::kernels::cpu
