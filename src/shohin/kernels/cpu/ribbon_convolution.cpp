#include "shohin/kernels/cpu/ribbon_convolution.h"

#include "shohin/kernels/cpu/simple_chain.h"

namespace shohin::kernels::cpu {
namespace {

std::vector<RibbonCall::Neighbours> neighbours_in(Index rows, Index width, Index lanes) {
  std::vector<RibbonCall::Neighbours> all(ceil_div(rows * width, lanes));
  for (Index y = 0, i = 0; y < rows; ++y) {
    for (Index x = 0; x < width; ++x, ++i) {
      RibbonCall::Neighbours& own = all[i / lanes];
      const auto bit = [&](bool exists) { return static_cast<std::uint16_t>(exists ? 1U << i % lanes : 0); };
      own.above |= bit(y > 0);
      own.below |= bit(y + 1 < rows);
      own.left |= bit(x > 0);
      own.right |= bit(x + 1 < width);
    }
  }
  return all;
}

Division split_of(const Machine& machine, Index channels, Index vectors) {
  constexpr Index kCycles = 6;  // For a vector, and to start on a channel.
  return {machine, task_count(machine, static_cast<double>(kCycles * channels * (vectors + 1))), channels,
          most_slots(machine, vectors * machine.simd.lanes)};
}

}  // namespace

bool RibbonConvolution::suits(const Microkernels& simd, const Convolution& c) {
  const auto keeps = [](const ConvolutionAxis& a) {
    return a.kernel == 3 && a.stride == 1 && a.dilation == 1 && a.padding == 1 && a.coarse == a.fine;
  };
  const ConvolutionGeometry& g = c.geometry;
  return simd.convolve_ribbon && is_simple_depthwise(c) && g.batch == 1 && !g.transposed && keeps(g.y) && keeps(g.x);
}

RibbonConvolution::RibbonConvolution(const Machine& machine, const Convolution& c)
    : simd_(machine.simd),
      neighbours_(neighbours_in(c.geometry.y.fine, c.geometry.x.fine, simd_.lanes)),
      split_(split_of(machine, c.geometry.groups, std::ssize(neighbours_))),
      call_{.from = simplify(c.source).value(),
            .weights = c.packed,
            .to = simplify(c.sink).value(),
            .neighbours = neighbours_.data(),
            .width = c.geometry.x.fine,
            .size = c.geometry.y.fine * c.geometry.x.fine,
            .last_channel = c.geometry.groups} {}

void RibbonConvolution::run(int /*phase*/, Index task, Memory /*memory*/) const {
  const Range channels = piece(call_.last_channel, split_.parts, split_.part_of(task));
  const Range vectors = piece(std::ssize(neighbours_), split_.slots, split_.slot_of(task));
  RibbonCall call = call_;
  call.first_channel = channels.first;
  call.last_channel = channels.last;
  call.first_vector = vectors.first;
  call.last_vector = vectors.last;
  constexpr Index kLeadVectors = 48;
  call.lead = ceil_div(kLeadVectors, vectors.size());
  simd_.convolve_ribbon(call);
}

}  // namespace shohin::kernels::cpu
