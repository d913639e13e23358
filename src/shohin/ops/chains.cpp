#include "shohin/ops/chains.h"

namespace shohin {
namespace {

static_assert(kMaxReductionsPerStep <= kernels::kMaxReductions);

kernels::Term term_of(const Launch& launch, const Term& term) {
  return {.data = launch.address(term.data),
          .scale = launch.address(term.scale),
          .shift = launch.address(term.shift),
          .scalar_shift = term.shift != kNoValue && launch.elements(term.shift) == 1};
}

void append(const Launch& launch, const std::vector<Link>& links, std::vector<kernels::Stage>& stages) {
  for (const Link& link : links) {
    if (link.op->traits().role == Traits::Role::kernel) continue;  // It ends an epilogue.
    kernels::Stage stage{dynamic_cast<const Chainable&>(*link.op).function(link.swapped),
                         term_of(launch, link.operand)};
    for (std::size_t i = 0; i < link.results.size(); ++i) stage.results[i] = launch.address(link.results[i]);
    stages.push_back(stage);
  }
}

}  // namespace

kernels::Source source_of(const Launch& launch, std::size_t input) {
  const Chain& chain = launch.step().inputs[input];
  kernels::Source source{{kernels::Function::load, term_of(launch, chain.head)}};
  append(launch, chain.links, source);
  return source;
}

kernels::Sink sink_of(const Launch& launch) {
  kernels::Sink sink{.data = launch.step().outputs.empty() ? nullptr : launch.output(0)};
  append(launch, launch.step().epilogue, sink.stages);
  return sink;
}

void emit_chain(Launch& launch, const Shape& shape) {
  const Layout layout(shape, launch.device().lanes());
  launch.add(launch.device().backend().prepare(
      kernels::Map{layout.channels, layout.run(), source_of(launch, 0), sink_of(launch)}));
}

}  // namespace shohin
