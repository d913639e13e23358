#include "shohin/kernels/cpu/taps.h"

#include <algorithm>
#include <numeric>

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {
namespace {

Index find_or_add(std::vector<Index>& phases, Index phase) {
  const Index index = std::ranges::find(phases, phase) - phases.begin();
  if (index == std::ssize(phases)) phases.push_back(phase);
  return index;
}

}  // namespace

SideAxis SideAxis::in_all_phases(Index size, Index stride) {
  SideAxis side{.size = size, .stride = stride, .phases = std::vector<Index>(stride), .reach = stride};
  std::iota(side.phases.begin(), side.phases.end(), 0);
  return side;
}

bool SideAxis::is_partition() const { return std::ssize(phases) == stride && std::ranges::max(phases) < stride; }

AxisTaps::AxisTaps(const ConvolutionAxis& axis, bool transposed)
    : target(SideAxis::in_all_phases(transposed ? axis.fine : axis.coarse, transposed ? axis.stride : 1)),
      taps(target.stride),
      cells(ceil_div(target.size, target.stride)) {
  const Index last = (axis.kernel - 1) * axis.dilation;
  if (!transposed) {
    source = {axis.fine, axis.stride, {}, -axis.padding, last + 1, last / axis.stride};
    for (Index t = 0; t < axis.kernel; ++t) {
      const Index at = t * axis.dilation;
      taps[0].push_back({t, find_or_add(source.phases, at % axis.stride), at / axis.stride});
    }
    return;
  }

  const auto phase_of = [&](Index at) { return ((at - axis.padding) % axis.stride + axis.stride) % axis.stride; };
  const auto shift_of = [&](Index at) { return (axis.padding + phase_of(at) - at) / axis.stride; };
  const Index halo = shift_of(0) - shift_of(last);
  source = {.size = axis.coarse, .lead = shift_of(last), .reach = halo + 1, .halo = halo};
  for (Index t = 0; t < axis.kernel; ++t) {
    taps[phase_of(t * axis.dilation)].push_back({t, 0, shift_of(t * axis.dilation) - source.lead});
  }
}

AxisTaps AxisTaps::in_patches(const ConvolutionAxis& axis, bool transposed, Index size) {
  const AxisTaps plain(axis, transposed);
  AxisTaps patches({plain.source.size, ceil_div(plain.cells, size), size + 2, size, 1, -plain.source.lead}, false);
  patches.target = SideAxis::in_all_phases(plain.cells, size);
  return patches;
}

AxisTaps AxisTaps::unfolded() const {
  AxisTaps result = *this;
  result.source.phases.clear();
  result.source.halo = 0;
  for (std::vector<Tap>& phase : result.taps) {
    for (Tap& tap : phase) {
      const Index position = source.phases[tap.source_phase] + tap.shift * source.stride;
      tap = {tap.index, find_or_add(result.source.phases, position), 0};
    }
  }
  return result;
}

}  // namespace shohin::kernels::cpu
