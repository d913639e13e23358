// The loops of int8 layers. As in the products of floats, weights are broadcast and pixels or images fill the lanes.
#include "shohin/kernels/cpu/integer_calls.h"
#include "shohin/kernels/cpu/simd/dot.h"
#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr int kSums = kHas32Registers ? 16 : 12;

HWY_INLINE Integers as_integers(Vector v) { return hn::BitCast(kIntegerTag, v); }

/// Makes words of values that are counted in a grid's steps.
template <class Dot>
class WordMaker {
 public:
  HWY_INLINE WordMaker(const ByteGrid& grid, const Clamp& clamp)
      : low_(rounded(splat(HWY_MAX(static_cast<float>(-grid.zero), clamp.low * (1 / grid.step))))),
        high_(rounded(splat(HWY_MIN(static_cast<float>(255 - grid.zero), clamp.high * (1 / grid.step))))),
        offset_(in_each_channel(static_cast<std::uint32_t>(grid.zero) - kRounderBits)) {}

  /// `value(c)` gives the word's channel c.
  template <class Value>
  HWY_INLINE Vector operator()(Value value) const {
    Integers word = offset_;
    // Integers are clamped by other pipes than those that multiply.
    SHOHIN_UNROLL for (int c = 0; c < Dot::kWord; ++c) word +=
        hn::ShiftLeftSame(hn::Min(hn::Max(rounded(value(c)), low_), high_), c * kBits);
    return hn::BitCast(kTag, Dot::kBias == 0 ? word : word ^ in_each_channel(128));
  }

 private:
  static constexpr int kBits = 32 / Dot::kWord;
  // A small number that is added to this is rounded, and lands in its lowest bits.
  static constexpr float kRounder = 0x1.8p23F;
  static constexpr auto kRounderBits = __builtin_bit_cast(std::uint32_t, kRounder);

  static HWY_INLINE Integers rounded(Vector v) { return as_integers(v + splat(kRounder)); }
  static HWY_INLINE Integers in_each_channel(std::uint32_t value) {
    return hn::Set(kIntegerTag, static_cast<std::int32_t>(value * (Dot::kWord == 4 ? 0x01010101U : 0x00010001U)));
  }

  Integers low_, high_, offset_;
};

/// Where a register tile lies.
struct Place {
  Index group, target, vector;
};

/// Finishes a panel's channels, of N vectors each. Few layers end in floats, so all tiles of a width share this loop.
template <int N>
HWY_NOINLINE void write_floats(const IntegerCall& call, Place at, const Integers* sums, const float* factors,
                               Index rows) {
  const Index pitch = call.product.tile_pitch;
  const Index channel = at.group * call.product.targets + at.target;
  const Outlet outlet = call.to.at(channel, channel * pitch);
  const Index last_lanes = call.product.length - (at.vector + N - 1) * kLanes;
  Index places[N];
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) places[j] = call.product.places[at.vector + j];
  rows = HWY_MIN(rows, call.product.targets - at.target);
  _Pragma("GCC unroll 1") for (Index r = 0; r < rows; ++r) {
    Vector values[N];
    const auto for_each = [&](auto visit) SHOHIN_INLINE {
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) visit(values[j], r * pitch + places[j]);
    };
    for_each([&](Vector& v, Index) SHOHIN_INLINE { v = hn::ConvertTo(kTag, *sums++) * splat(factors[r]); });
    if (outlet.shift) for_each([&](Vector& v, Index) SHOHIN_INLINE { v += splat(outlet.shift[r]); });
    add_and_clamp(outlet, for_each);
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) {
      float* const to = outlet.data + r * pitch + places[j];
      j + 1 < N || last_lanes >= kLanes ? store(values[j], to) : store_first(values[j], to, last_lanes);
    }
  }
}

/// Of every group, panels [first_panel, last_panel) over vectors [first, last), in tiles of `Panels` by N.
template <class Dot, int Panels, int N>
HWY_NOINLINE void multiply_tiles(const IntegerCall& call, Index first_panel, Index last_panel, Index first,
                                 Index last) {
  constexpr int kWord = Dot::kWord;
  const ProductCall product = call.product;
  const Index panels = (product.targets + kWord - 1) / kWord;
  const WordMaker<Dot> make_word(call.grid ? *call.grid : ByteGrid(), call.to.clamp);
  const float inverse = call.grid ? 1 / call.grid->step : 0;

  const auto run_tile = [&](Index group, Index panel, Index vector) SHOHIN_INLINE {
    const float* const header = call.panels + (group * panels + panel) * product.chunk_pitch;
    const auto of_row = [&](const float* at, int r)
                            SHOHIN_INLINE { return at[r / kWord * product.chunk_pitch + r % kWord]; };
    const float* sources[N];
    SHOHIN_UNROLL for (int j = 0; j < N; ++j) sources[j] =
        product.source + group * product.source_pitch + product.positions[vector + j];
    Integers sums[Panels * kWord][N];
    SHOHIN_UNROLL for (int i = 0; i < Panels * kWord * N; ++i) sums[i / N][i % N] =
        as_integers(splat(of_row(header, i / N)));

    const float* weights = header + Index{2} * kWord;
    const float* upcoming = header + Panels * product.chunk_pitch;
    for (const std::int32_t *offset = product.offsets, *end = offset + product.depth; offset != end; ++offset) {
      __builtin_prefetch(upcoming += Index{Panels} * kWord);
      Integers inputs[N];
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) inputs[j] = as_integers(load(sources[j] + *offset));
      SHOHIN_UNROLL for (int r = 0; r < Panels * kWord; ++r) {
        const Integers weight = as_integers(splat(of_row(weights, r)));
        SHOHIN_UNROLL for (int j = 0; j < N; ++j) Dot::add(sums[r][j], inputs[j], weight);
      }
      weights += kWord;
    }

    if (!call.grid) {
      Integers spilled[Panels * kWord * N];
      SHOHIN_UNROLL for (int i = 0; i < Panels * kWord * N; ++i) spilled[i] = sums[i / N][i % N];
      for (Index p = 0; p < Panels; ++p) {
        write_floats<N>(call, {group, (panel + p) * kWord, vector}, spilled + p * kWord * N,
                        header + p * product.chunk_pitch + kWord, kWord);
      }
      return;
    }
    const Index last_lanes = product.length - (vector + N - 1) * kLanes;
    SHOHIN_UNROLL for (int p = 0; p < Panels; ++p) {
      float* const words = call.to.data + (group * panels + panel + p) * product.tile_pitch + vector * kLanes;
      Vector factors[kWord];
      SHOHIN_UNROLL for (int c = 0; c < kWord; ++c) factors[c] =
          splat(of_row(header + kWord, p * kWord + c)) * splat(inverse);
      SHOHIN_UNROLL for (int j = 0; j < N; ++j) {
        const Vector word =
            make_word([&](int c) SHOHIN_INLINE { return hn::ConvertTo(kTag, sums[p * kWord + c][j]) * factors[c]; });
        j + 1 < N || last_lanes >= kLanes ? store(word, words + j * kLanes)
                                          : store_first(word, words + j * kLanes, last_lanes);
      }
    }
  };

  for (Index group = 0; group < call.groups; ++group) {
    for (Index vector = first; vector < last; vector += N) {
      for (Index panel = first_panel; panel < last_panel; panel += Panels) run_tile(group, panel, vector);
    }
  }
}

template <class Dot>
void multiply_words(const IntegerCall& call) {
  constexpr int kVectors = kHas32Registers ? 4 : Dot::kWord == 4 ? 3 : 2;
  const Index panels = (call.product.targets + Dot::kWord - 1) / Dot::kWord;
  const auto run = [&](auto n, Index first, Index last) {
    constexpr int kPanels = kSums / (Dot::kWord * n());
    const Index whole = panels / kPanels * kPanels;
    if (whole > 0) multiply_tiles<Dot, kPanels, n()>(call, 0, whole, first, last);
    if (whole < panels) multiply_tiles<Dot, 1, n()>(call, whole, panels, first, last);
  };
  const Index vectors = vectors_in(call.product.length);
  const Index whole = vectors / kVectors * kVectors;
  if (whole > 0) run(std::integral_constant<int, kVectors>(), 0, whole);
  if (whole < vectors) with_constant<kVectors - 1>(vectors - whole, [&](auto n) { run(n, whole, vectors); });
}

template <class Dot>
void quantize(const Quantization& arguments, Index first, Index last) {
  const Quantization q = arguments;
  const WordMaker<Dot> make_word(q.grid, {});
  const Vector inverse = splat(1 / q.grid.step);
  for (Index channel = 0; channel < q.channels; channel += Dot::kWord) {
    const float* floats[Dot::kWord];  // Channels past the last meet only weights of zero.
    SHOHIN_UNROLL for (int c = 0; c < Dot::kWord; ++c) floats[c] =
        q.floats + HWY_MIN(channel + c, q.channels - 1) * q.run;
    float* const words = q.words + channel / Dot::kWord * q.run;
    for (Index i = first; i < last; i += kLanes) {
      const Vector word = make_word([&](int c) SHOHIN_INLINE { return load(floats[c] + i) * inverse; });
      i + kLanes <= last ? store(word, words + i) : store_first(word, words + i, last - i);
    }
  }
}

template <class Dot>
constexpr IntegerMicrokernels kTable{Dot::kWord, Dot::kBias, multiply_words<Dot>, quantize<Dot>};

}  // namespace

const IntegerMicrokernels& integer_microkernels([[maybe_unused]] bool extended) {
  if constexpr (!HWY_ARCH_X86 || kLanes > 4) {
    if (extended) return kTable<ExtendedDot>;
  }
  return kTable<PlainDot>;
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
