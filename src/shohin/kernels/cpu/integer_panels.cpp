#include "shohin/kernels/cpu/integer_panels.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "shohin/kernels/cpu/packed_weights.h"

namespace shohin::kernels::cpu {
namespace {

Index joined_groups(const ConvolutionGeometry& g, Index word) {
  const Index joined = word / std::gcd(word, std::gcd(g.sources_per_group(), g.targets_per_group()));
  return g.groups % joined == 0 ? g.groups / joined : 1;
}

/// Whatever a file holds, NaN too, ends within the bounds.
int rounded_within(float value, float bound) {
  const float bounded = value > -bound ? std::min(value, bound) : -bound;
  return static_cast<int>(bounded + std::copysign(0.49999997F, bounded));
}

}  // namespace

IntegerPanels::IntegerPanels(const Microkernels& simd, const IntegerMicrokernels& integers,
                             const ConvolutionGeometry& g)
    : geometry_(g),
      word_(integers.word),
      bias_(integers.bias),
      groups_(joined_groups(g, word_)),
      sources_(g.sources_per_group() * g.groups / groups_),
      targets_(g.targets_per_group() * g.groups / groups_),
      taps_(PackedWeights(simd, in_words(false)).taps()) {
  for (const std::vector<Index>& taps : taps_)
    starts_.push_back(starts_.back() + word_ * (2 + ceil_div(sources_, word_) * std::ssize(taps)));
}

ConvolutionGeometry IntegerPanels::in_words(bool gives_words) const {
  ConvolutionGeometry g = geometry_;
  g.groups = groups_;
  g.integer_sums = gives_words ? word_ : 1;
  (g.transposed ? g.coarse_channels : g.fine_channels) = groups_ * ceil_div(sources_, word_);
  (g.transposed ? g.fine_channels : g.coarse_channels) = groups_ * ceil_div(targets_, g.integer_sums);
  return g;
}

std::uint32_t IntegerPanels::in_place(int value, Index channel) const {
  const auto bits = static_cast<std::uint32_t>(value);
  return word_ == 4 ? (bits & 0xFF) << 8 * (channel & 3) : (bits & 0xFFFF) << 16 * (channel & 1);
}

float IntegerPanels::zero_word(const ByteGrid& grid) const {
  std::uint32_t word = 0;
  for (Index c = 0; c < word_; ++c) word |= in_place(grid.zero + bias_, c);
  return std::bit_cast<float>(word);
}

void IntegerPanels::pack(Index index, const IntegerPacking& p) const {
  float* const panels = p.packed + index * pitch();
  std::fill_n(panels, pitch(), 0.0F);
  const Index per_group = count() / groups_;
  const Index first = index % per_group * word_;
  for (Index phase = 0; phase < std::ssize(taps_); ++phase) {
    for (Index row = 0; row < std::min(word_, targets_ - first); ++row)
      pack_row(index / per_group, first + row, phase, p, panels + starts_[phase] + row);
  }
}

void IntegerPanels::pack_row(Index group, Index target, Index phase, const IntegerPacking& p, float* row) const {
  const ConvolutionGeometry& g = geometry_;
  const std::vector<Index>& taps = taps_[phase];
  const Index channel = group * targets_ + target;
  const Index own_group = channel / g.targets_per_group();  // Before joining.
  const Index first_source = own_group * g.sources_per_group();
  const int word_bits = std::countr_zero(static_cast<std::uint64_t>(word_));
  const WeightLayout layout(g);
  const Index own = g.transposed ? layout.fine(channel % g.targets_per_group()) : layout.coarse(channel);
  int total = 0;
  for (Index i = 0; i < g.sources_per_group(); ++i) {
    const float* const weights = p.weights + own + (g.transposed ? layout.coarse(first_source + i) : layout.fine(i));
    const Index source = first_source + i - group * sources_;
    float* word = row + word_ * (2 + (source >> word_bits) * std::ssize(taps));
    for (const Index tap : taps) {
      const int weight = rounded_within(weights[layout.tap(tap)], kLargestWeight);
      total += weight;
      *word = std::bit_cast<float>(std::bit_cast<std::uint32_t>(*word) | in_place(weight, source));
      word += word_;
    }
  }
  // Padding holds the zero too, so its share of the sum is the same everywhere.
  const float unit = p.steps[channel] * p.source.step;
  const int bias = p.bias ? rounded_within(p.bias[channel] / unit, kLargestBias) : 0;
  row[0] = std::bit_cast<float>(bias - total * (p.source.zero + bias_));
  row[word_] = unit;
}

}  // namespace shohin::kernels::cpu
