#include "shohin/kernels/cpu/packed_weights.h"

#include <array>

#include "shohin/kernels/cpu/convolution_work.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kSourcesAtOnce = 16;
constexpr Index kTapFloats = 9 * kChunk;
/// Winograd's transforms take the taps through the stack.
using TapBuffer = std::array<float, kSourcesAtOnce * kTapFloats>;

using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;

const Four& four(const float* p) { return *reinterpret_cast<const Four*>(p); }
Four& four(float* p) { return *reinterpret_cast<Four*>(p); }  // NOLINT(readability-non-const-parameter)

/// Each round interleaves the first two with the last two.
void transpose(Four* v) {
  for (int round = 0; round < 2; ++round) {
    const Four next[] = {
        __builtin_shufflevector(v[0], v[2], 0, 4, 1, 5), __builtin_shufflevector(v[0], v[2], 2, 6, 3, 7),
        __builtin_shufflevector(v[1], v[3], 0, 4, 1, 5), __builtin_shufflevector(v[1], v[3], 2, 6, 3, 7)};
    for (int i = 0; i < 4; ++i) v[i] = next[i];
  }
}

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
  for (const std::vector<Index>& taps : taps_) {
    Index first = std::ssize(rows_) * geometry.sources_per_group();
    for (const Index tap : taps) rows_.push_back({tap, first++, std::ssize(taps)});
  }
}

/// Some sources of one chunk, on their way between the weight tensor and packed rows.
class PackedWeights::Block {
 public:
  Block(const PackedWeights& owner, Index chunk, Range sources, const float* scale)
      : owner_(owner), layout_(owner.geometry_), sources_(sources), origin_(owner.winograd_ ? sources.first : 0) {
    const ConvolutionGeometry& g = owner.geometry_;
    const Index group = chunk / owner.chunks_per_group_;
    const Index first = chunk % owner.chunks_per_group_ * kChunk;
    const Index coarse = g.transposed ? g.sources_per_group() : g.targets_per_group();
    base_ = group * coarse;
    targets_ = std::min(kChunk, g.targets_per_group() - first);
    // The coarse channels are the tensor's lanes, and so mostly lie together in fours.
    in_fours_ = g.taps() == 1 || (g.weight_lanes % 4 == 0 && coarse % 4 == 0) ? targets_ / 4 * 4 : 0;
    for (Index i = 0; i < targets_; ++i) {
      places_[i] = g.transposed ? layout_.fine(first + i) : layout_.coarse(base_ + first + i);
      factors_[i] = scale ? scale[group * g.targets_per_group() + first + i] : 1;
    }
  }

  /// The packed side is the chunk, or for Winograd's algorithm a TapBuffer.
  template <bool Packs>
  void copy(const float* from, float* to) const {
    if (!owner_.geometry_.transposed) return copy_rows<Packs>(from, to, sources_, 0, in_fours_);
    const Range squares{sources_.first, sources_.first + sources_.size() / 4 * 4};
    for (Index target = 0; target < in_fours_; target += 4) {
      for (Index source = squares.first; source < squares.last; source += 4)
        turn_squares<Packs>(from, to, source, target);
    }
    if (in_fours_ < targets_) copy_rows<Packs>(from, to, squares, in_fours_, in_fours_);
    copy_rows<Packs>(from, to, {squares.last, sources_.last}, 0, 0);
  }

 private:
  Index weight_at(Index source, const TapRows& of) const {
    return (owner_.geometry_.transposed ? layout_.coarse(base_ + source) : layout_.fine(source)) + layout_.tap(of.tap);
  }
  Index row_at(Index source, const TapRows& of) const {
    return (of.first + (source - origin_) * of.step) * owner_.width_;
  }

  /// For the next block: the weights that follow these in the tensor, and a row of its own.
  template <bool Packs>
  void prefetch(const float* from, float* to, Index weight, Index next_row) const {
    const Index next_weight = weight + kChunk * std::ssize(owner_.rows_);
    __builtin_prefetch(from + (Packs ? next_weight : next_row));
    prefetch_to_write(to + (Packs ? next_row : next_weight));
  }

  /// The targets from `first` on: in fours, and from `singles` on one by one.
  template <bool Packs>
  [[gnu::noinline]] void copy_rows(const float* from, float* to, Range sources, Index first, Index singles) const {
    for (Index source = sources.first; source < sources.last; ++source) {
      for (const TapRows& of : owner_.rows_) {
        const Index weight = weight_at(source, of);
        const Index row = row_at(source, of);
        prefetch<Packs>(from, to, weight + places_[0], row + owner_.chunk_pitch_);
        const auto in = [&](Index i) { return from + (Packs ? weight + places_[i] : row + i); };
        const auto out = [&](Index i) { return to + (Packs ? row + i : weight + places_[i]); };
        for (Index i = first; i < singles; i += 4) four(out(i)) = four(in(i)) * four(&factors_[i]);
        for (Index i = singles; i < targets_; ++i) *out(i) = *in(i)*factors_[i];
      }
    }
  }

  /// Four sources and four targets of a transposed layer.
  template <bool Packs>
  void turn_squares(const float* from, float* to, Index source, Index target) const {
    const Four factors = four(&factors_[target]);
    const Index spacing = layout_.fine(1);
    for (const TapRows& of : owner_.rows_) {
      const Index weight = weight_at(source, of) + places_[target];
      const Index row = row_at(source, of) + target;
      const Index step = of.step * owner_.width_;
      // The block's sixteen squares share its lines.
      prefetch<Packs>(from, to, weight + source / 4 % 4 * spacing, row + (kSourcesAtOnce + target / 4) * step);
      Four square[4];
      for (int j = 0; j < 4; ++j) square[j] = four(from + (Packs ? weight + j * spacing : row + j * step));
      transpose(square);
      for (int j = 0; j < 4; ++j) four(to + (Packs ? row + j * step : weight + j * spacing)) = square[j] * factors;
    }
  }

  const PackedWeights& owner_;
  WeightLayout layout_;
  Range sources_;
  Index origin_;  // The source with which the packed side begins.
  Index base_, targets_, in_fours_;
  std::array<Index, kChunk> places_;  // Of the targets, in the tensor.
  std::array<float, kChunk> factors_;
};

/// Calls `visit(chunk, sources)`, in an order that walks along the weight tensor.
template <class Visit>
void PackedWeights::for_each_part(Range chunks, Visit visit) const {
  for_each_block(chunks, geometry_.transposed ? 1 : chunks.size(), [&](Range together) {
    for_each_block({0, geometry_.sources_per_group()}, kSourcesAtOnce, [&](Range sources) {
      for (Index chunk = together.first; chunk < together.last; ++chunk) visit(chunk, sources);
    });
  });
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

void PackedWeights::pack(Range chunks, const float* weights, const float* scale, float* packed) const {
  TapBuffer taps;
  if (winograd_) taps.fill(0);  // The transform reads the lanes that a chunk lacks too.
  for_each_part(chunks, [&](Index chunk, Range sources) {
    float* const rows = packed + chunk * chunk_pitch_;
    Block(*this, chunk, sources, scale).copy<true>(weights, winograd_ ? taps.data() : rows);
    if (!winograd_) return;
    TransformCall call = transform_of(sources);
    call.from = taps.data();
    call.to = rows + sources.first * kChunk;
    simd_.transform_weights(call);
  });
}

void PackedWeights::unpack(const TrainingMicrokernels& training, Range chunks, float* packed, Index copies, Index pitch,
                           float* weights) const {
  constexpr Index kChunksAtOnce = 8;  // Their sums should stay in a cache.
  TapBuffer taps;
  for_each_block(chunks, kChunksAtOnce, [&](Range some) {
    float* const sums = packed + some.first * chunk_pitch_;
    for (Index copy = 1; copy < copies; ++copy)
      std::transform(sums, sums + some.size() * chunk_pitch_, sums + copy * pitch, sums, std::plus<>());
    for_each_part(some, [&](Index chunk, Range sources) {
      const float* const rows = packed + chunk * chunk_pitch_;
      if (winograd_) {
        TransformCall call = transform_of(sources);
        std::swap(call.in, call.out);
        call.from = rows + sources.first * kChunk;
        call.to = taps.data();
        training.restore_gradient(call);
      }
      Block(*this, chunk, sources, nullptr).copy<false>(winograd_ ? taps.data() : rows, weights);
    });
  });
}

}  // namespace shohin::kernels::cpu
