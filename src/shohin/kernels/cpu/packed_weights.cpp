#include "shohin/kernels/cpu/packed_weights.h"

#include <array>

#include "shohin/kernels/cpu/convolution_work.h"

namespace shohin::kernels::cpu {
namespace {

// Winograd's transforms take the taps of a few sources at a time, through the stack.
constexpr Index kSourcesAtOnce = 16;
constexpr Index kTapFloats = 9 * kChunk;
using TapBuffer = std::array<float, kSourcesAtOnce * kTapFloats>;

}  // namespace

PackedWeights::PackedWeights(const Microkernels& simd, const ConvolutionGeometry& geometry)
    : simd_(simd),
      geometry_(geometry),
      winograd_(winograd_size(simd, geometry)),
      width_(std::min(kChunk, geometry.targets_per_group())),
      chunks_per_group_(ceil_div(geometry.targets_per_group(), kChunk)),
      chunk_pitch_(geometry.sources_per_group() * (winograd_ ? winograd_points(winograd_) : geometry.taps()) * width_) {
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
  // A transposed convolution of stride 1 is a plain one with its kernel turned round.
  if (winograd_ && geometry.transposed) std::ranges::reverse(taps_[0]);
}

/// Calls `visit(packed, weight, spread, count)` for each source and tap: `count` targets, which lie together
/// from `packed` and at `weight + spread[i]` in the weight tensor.
template <class Visit>
void PackedWeights::for_each_row(Index chunk, Range sources, Visit visit) const {
  const ConvolutionGeometry& g = geometry_;
  const Index group = chunk / chunks_per_group_;
  const Index first = chunk % chunks_per_group_ * kChunk;
  const Index count = std::min(kChunk, g.targets_per_group() - first);
  const WeightLayout layout(g);
  const Index base = group * g.coarse_channels / g.groups;

  Index spread[kChunk];
  for (Index i = 0; i < count; ++i) spread[i] = g.transposed ? layout.fine(first + i) : layout.coarse(base + first + i);
  Index packed = 0;
  for (const std::vector<Index>& taps : taps_) {
    for (Index source = sources.first; source < sources.last; ++source) {
      const Index weight = g.transposed ? layout.coarse(base + source) : layout.fine(source);
      for (const Index tap : taps) {
        visit(packed, weight + layout.tap(tap), spread, count);
        packed += width_;
      }
    }
  }
}

TransformCall PackedWeights::transform_of(Range sources) const {
  return {.size = winograd_,
          .channels = sources.size(),
          .vectors = kChunk / simd_.lanes,
          .from = nullptr,
          .to = nullptr,
          .in = TransformCall::Side::square(3, kChunk, kTapFloats),
          .out = TransformCall::Side::square(winograd_ + 2, geometry_.sources_per_group() * kChunk, kChunk)};
}

void PackedWeights::pack(Index chunk, const float* weights, const float* scale, float* packed) const {
  const Index first = chunk % chunks_per_group_ * kChunk;
  std::array<float, kChunk> factors;
  factors.fill(1);
  if (scale) {
    std::copy_n(scale + chunk / chunks_per_group_ * geometry_.targets_per_group() + first,
                std::min(kChunk, geometry_.targets_per_group() - first), factors.begin());
  }
  // A plain convolution's targets are the tensor's lanes, and so mostly lie together in fours.
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  const bool in_fours =
      !geometry_.transposed && geometry_.weight_lanes % 4 == 0 && geometry_.targets_per_group() % 4 == 0;
  const auto copy = [&](Range sources, float* rows) {
    for_each_row(chunk, sources, [=](Index to, Index from, const Index* spread, Index count) {
      const auto four = [](const float* p) { return *reinterpret_cast<const Four*>(p); };
      for (Index i = 0; i < count && in_fours; i += 4) {
        *reinterpret_cast<Four*>(rows + to + i) = four(weights + from + spread[i]) * four(&factors[i]);
      }
      for (Index i = 0; i < count && !in_fours; ++i) rows[to + i] = weights[from + spread[i]] * factors[i];
    });
  };

  packed += chunk * chunk_pitch_;
  const Range all{0, geometry_.sources_per_group()};
  if (!winograd_) return copy(all, packed);
  TapBuffer taps{};
  for_each_block(all, kSourcesAtOnce, [&](Range sources) {
    copy(sources, taps.data());
    TransformCall call = transform_of(sources);
    call.from = taps.data();
    call.to = packed + sources.first * kChunk;
    simd_.transform_weights(call);
  });
}

void PackedWeights::unpack(const TrainingMicrokernels& training, Index chunk, float* packed, Index copies, Index pitch,
                           float* weights) const {
  float* const sum = packed + chunk * chunk_pitch_;
  for (Index copy = 1; copy < copies; ++copy) {
    std::transform(sum, sum + chunk_pitch_, sum + copy * pitch, sum, std::plus<>());
  }
  const auto copy = [&](Range sources, const float* rows) {
    for_each_row(chunk, sources, [&](Index from, Index to, const Index* spread, Index count) {
      for (Index i = 0; i < count; ++i) weights[to + spread[i]] = rows[from + i];
    });
  };

  const Range all{0, geometry_.sources_per_group()};
  if (!winograd_) return copy(all, sum);
  TapBuffer taps;
  for_each_block(all, kSourcesAtOnce, [&](Range sources) {
    TransformCall call = transform_of(sources);
    std::swap(call.in, call.out);
    call.from = sum + sources.first * kChunk;
    call.to = taps.data();
    training.restore_gradient(call);
    copy(sources, taps.data());
  });
}

}  // namespace shohin::kernels::cpu
