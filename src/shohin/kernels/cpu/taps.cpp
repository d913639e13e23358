#include "shohin/kernels/cpu/taps.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "shohin/kernels/cpu/job.h"

namespace shohin::kernels::cpu {

AxisTaps::AxisTaps(const ConvolutionAxis& axis, bool transposed) {
  SideAxis& fine = transposed ? target : source;
  SideAxis& coarse = transposed ? source : target;
  fine = {.size = axis.fine, .stride = axis.stride, .phases = {}};
  coarse = {.size = axis.coarse};
  cells = transposed ? ceil_div(axis.fine, axis.stride) : axis.coarse;
  if (transposed) {  // Even a phase that no tap reaches must be written.
    fine.phases.resize(axis.stride);
    std::iota(fine.phases.begin(), fine.phases.end(), 0);
  }
  taps.resize(target.phases.size());

  const auto phase_of = [&](Index t) {
    return ((t * axis.dilation - axis.padding) % axis.stride + axis.stride) % axis.stride;
  };
  const auto shift_of = [&](Index t) {
    return (t * axis.dilation - axis.padding - phase_of(t)) / axis.stride * (transposed ? -1 : 1);
  };
  source.lead = std::min(shift_of(0), shift_of(axis.kernel - 1));
  source.halo = std::max(shift_of(0), shift_of(axis.kernel - 1)) - source.lead;
  for (Index t = 0; t < axis.kernel; ++t) {
    const Index phase = std::ranges::find(fine.phases, phase_of(t)) - fine.phases.begin();
    if (phase == std::ssize(fine.phases)) fine.phases.push_back(phase_of(t));
    taps[transposed ? phase : 0].push_back({t, transposed ? 0 : phase, shift_of(t) - source.lead});
  }
}

PackedWeights::PackedWeights(const ConvolutionGeometry& geometry)
    : geometry_(geometry),
      width_(std::min(kChunk, geometry.targets_per_group())),
      chunks_per_group_(ceil_div(geometry.targets_per_group(), kChunk)) {
  const AxisTaps y(geometry.y, geometry.transposed);
  const AxisTaps x(geometry.x, geometry.transposed);
  for (const auto& rows : y.taps) {
    for (const auto& columns : x.taps) {
      std::vector<Index>& taps = taps_.emplace_back();
      for (const auto& row : rows) {
        for (const auto& column : columns) taps.push_back(row.index * geometry.x.kernel + column.index);
      }
    }
  }
}

/// Calls `visit(packed, weight, spread, count)` for each source and tap: `count` targets, which lie together
/// from `packed` and at `weight + spread[i]` in the weight tensor.
template <class Visit>
void PackedWeights::for_each_row(Index chunk, Visit visit) const {
  const ConvolutionGeometry& g = geometry_;
  const Index group = chunk / chunks_per_group_;
  const Index first = chunk % chunks_per_group_ * kChunk;
  const Index count = std::min(kChunk, g.targets_per_group() - first);
  const int lane_bits = std::countr_zero(static_cast<std::uint64_t>(g.weight_lanes));
  const auto coarse_at = [&, base = group * g.coarse_channels / g.groups](Index c) {
    return ((base + c) >> lane_bits) * g.taps() * g.weight_lanes + ((base + c) & (g.weight_lanes - 1));
  };
  const auto fine_at = [&](Index c) { return c * g.coarse_channels * g.taps(); };

  Index spread[kChunk];
  for (Index i = 0; i < count; ++i) spread[i] = g.transposed ? fine_at(first + i) : coarse_at(first + i);
  const Index sources = g.sources_per_group();
  Index packed = chunk * chunk_pitch();
  for (const std::vector<Index>& taps : taps_) {
    for (Index source = 0; source < sources; ++source) {
      const Index weight = g.transposed ? coarse_at(source) : fine_at(source);
      for (const Index tap : taps) {
        visit(packed, weight + tap * g.weight_lanes, spread, count);
        packed += width_;
      }
    }
  }
}

void PackedWeights::pack(Index chunk, const float* weights, float* packed) const {
  for_each_row(chunk, [&](Index to, Index from, const Index* spread, Index count) {
    for (Index i = 0; i < count; ++i) packed[to + i] = weights[from + spread[i]];
  });
}

void PackedWeights::unpack(Index chunk, float* packed, Index copies, Index pitch, float* weights) const {
  float* const sum = packed + chunk * chunk_pitch();
  for (Index copy = 1; copy < copies; ++copy) {
    std::transform(sum, sum + chunk_pitch(), sum + copy * pitch, sum, std::plus<>());
  }
  for_each_row(chunk, [&](Index from, Index to, const Index* spread, Index count) {
    for (Index i = 0; i < count; ++i) weights[to + spread[i]] = packed[from + i];
  });
}

}  // namespace shohin::kernels::cpu
