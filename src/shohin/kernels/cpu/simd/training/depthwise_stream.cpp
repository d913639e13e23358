// The loops of DepthwiseStream and WovenDepthwise.
#include "shohin/kernels/cpu/simd/training/loops.h"
#include "shohin/kernels/cpu/simd/training/short_chain.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

using Call = DepthwiseCall;

constexpr int kMostCells = 4 * kTileVectors;

/// The channels' weights in their lanes, and the sum for their gradients.
struct Tap {
  float weight[kLanes], gradient[kLanes];
};

/// What lasts for one bundle.
struct Bundle {
  Index index;
  const float* sources;
  Tap* taps;
  Sums sums[kMaxReductions];
};

template <int N>
HWY_NOINLINE void stage_cells(const ShortChain& chain, Index channel, Index offset, Index lead, float* to) {
  Vector cells[N];
  run_source(chain, {channel, offset, kLanes, lead}, cells);
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) store(cells[j], to + j * kLanes);
}

template <int N, bool Multiplies, bool Correlates>
struct Cells {
  Vector sums[N], companions[N];

  /// Each source is loaded once for all the taps of the run, and for both products.
  template <int Width>
  HWY_INLINE void add(const float* source, Index step, std::uint32_t inside, Tap* taps) {
    constexpr int kChains = Multiplies ? 1 : 2;  // Of additions to a gradient, whose latency nothing else may hide.
    Vector weights[Width];
    Vector gradients[Width][kChains];
    SHOHIN_UNROLL for (int t = 0; t < Width; ++t) {
      weights[t] = load(taps[t].weight);
      gradients[t][kChains - 1] = splat(0);
      gradients[t][0] = load(taps[t].gradient);
    }
    asm volatile("" : "+r"(inside));  // Or the compiler takes the bits apart beforehand, and spills them.
    for_each_step<N + Width - 1>(source, step, [&](int i, const float* at) SHOHIN_INLINE {
      if (HWY_UNLIKELY((inside >> i & 1) == 0)) return;
      const Vector v = in_register(load(at));
      SHOHIN_UNROLL for (int t = 0; t < Width; ++t) {
        if (i < t || i - t >= N) continue;
        Vector& gradient = gradients[t][i % kChains];
        if constexpr (Multiplies) sums[i - t] = hn::MulAdd(weights[t], v, sums[i - t]);
        if constexpr (Correlates) gradient = hn::MulAdd(companions[i - t], v, gradient);
      }
    });
    SHOHIN_UNROLL for (int t = 0; Correlates && t < Width; ++t)
        store(kChains == 1 ? gradients[t][0] : gradients[t][0] + gradients[t][kChains - 1], taps[t].gradient);
  }
};

HWY_INLINE Index lead_at(const Call::Lead& lead, Index offset) {
  return lead.distance + (offset >= lead.turn ? lead.gap : 0);
}

template <int N, bool Multiplies, bool Correlates>
HWY_INLINE void run_cells(const Call& call, Bundle& bundle, const Call::Tile& tile, Index row) {
  const Index offset = (row - call.origin) * call.to.row_pitch;
  const Site site{bundle.index, bundle.index * call.to.bundle_pitch + offset + tile.to, call.to.step,
                  lead_at(call.to.lead, offset)};
  Cells<N, Multiplies, Correlates> cells;
  if constexpr (Correlates) run_source(call.companion, site, cells.companions);
  SHOHIN_UNROLL for (Vector& sum : cells.sums) sum = splat(0);
  const Call::Line* const last = call.row_starts[row + 1];
  for (const Call::Run* run = tile.first; run != tile.last; ++run) {
    const float* const sources = bundle.sources + run->from;
    Tap* const taps = bundle.taps + run->tap;
    const Index step = call.from.step;
    const std::uint32_t inside = run->inside;
    with_constant<Call::kWidestRun>(run->width, [&](auto width) SHOHIN_INLINE {
      for (const Call::Line* line = call.row_starts[row]; line != last; ++line) {
        cells.template add<width()>(sources + line->from, step, inside, taps + line->tap);
      }
    });
  }
  if constexpr (Multiplies) {
    run_sink(call.sink, site, cells.sums, bundle.sums);
    if (!call.destination) return;
    float* const to = call.destination + site.offset;
    if (site.lead != 0)
      for_each_step<N>(to + site.lead, site.step, [](int, float* at) SHOHIN_INLINE { prefetch_to_write(at); });
    for_each_step<N>(to, site.step, [&](int j, float* at) SHOHIN_INLINE { store(cells.sums[j], at); });
  }
}

template <int N, bool Multiplies, bool Correlates>
HWY_NOINLINE void run_tile(const Call& call, Bundle& bundle, const Call::Tile& tile, const Call::Band& band) {
  for (Index row = band.first_row; row < band.last_row; ++row)
    run_cells<N, Multiplies, Correlates>(call, bundle, tile, row);
}

HWY_INLINE void stage(const Call& call, const Bundle& bundle, const Call::Band& band) {
  const Call::Side& from = call.from;
  const Index end = band.last_source * from.row_pitch;
  const Index ring = call.ring_rows * from.row_pitch;
  for (Index at = band.first_source * from.row_pitch, place = band.place * from.row_pitch; at < end;) {
    const Index floats = HWY_MIN(HWY_MIN(kMostCells * kLanes, end - at), ring - place);
    const Index lead = lead_at(from.lead, at);
    if (call.source.length == 0) {
      for (Index i = 0; i < floats; i += kCacheLine) __builtin_prefetch(bundle.sources + at + lead + i);
    } else {
      with_constant<kMostCells>(floats / kLanes, [&](auto n) SHOHIN_INLINE {
        stage_cells<n()>(call.source, bundle.index, bundle.index * from.bundle_pitch + at, lead, call.ring + place);
      });
    }
    at += floats;
    place = place + floats == ring ? 0 : place + floats;
  }
}

template <bool Multiplies, bool Correlates>
HWY_INLINE void run_bands(const Call& call, Bundle& bundle) {
  constexpr int kCells = Multiplies && Correlates ? kMostCells / 2 : kMostCells;
  for (const Call::Band* band = call.first_band; band != call.last_band; ++band) {
    if (call.stages) stage(call, bundle, *band);
    for (const Call::Tile* tile = call.first_tile; tile != call.last_tile; ++tile) {
      with_constant<kCells>(tile->cells, [&](auto n) SHOHIN_INLINE {
        run_tile<n(), Multiplies, Correlates>(call, bundle, *tile, *band);
      });
    }
  }
}

/// Puts the weights of channels [first, last) into their lanes, and clears their gradients.
void open_taps(const Call& call, Tap* taps, Index first, Index last) {
  const Index width = kLanes >> __builtin_ctzll(call.ways);
  // Another core may have packed them.
  for (Index i = first * call.taps; call.weights && i < last * call.taps; i += kCacheLine)
    __builtin_prefetch(call.weights + i + 16 * call.taps);
  for (Index i = 0; i < call.taps; ++i) {
    Tap& tap = taps[call.tap_order[i]];
    store(splat(0), tap.gradient);
    if (!call.weights) continue;
    Vector weights = splat(call.weights[(last - 1) * call.taps + i]);
    for (Index c = last - 2; c >= first; --c)
      weights =
          hn::IfThenElse(hn::FirstN(kTag, (c + 1 - first) * width), splat(call.weights[c * call.taps + i]), weights);
    store(weights, tap.weight);
  }
}

/// Sums each channel's lanes. Each round folds two vectors into one, until their floats are [tap][channel].
void close_taps(const Call& call, Tap* taps, Index first, Index last) {
  for (Index width = kLanes, count = call.taps; width > call.ways; width /= 2, count = (count + 1) / 2) {
    for (Index i = 0; i < count; i += 2) {
      const Vector own = load(taps[i].gradient);
      const Vector next = load(taps[HWY_MIN(i + 1, count - 1)].gradient);
      store(hn::ConcatEven(kTag, next, own) + hn::ConcatOdd(kTag, next, own), taps[i / 2].gradient);
    }
  }
  for (Index c = first; c < last; ++c) {
    for (Index i = 0; i < call.taps; ++i) {
      const auto at = static_cast<std::size_t>(call.tap_order[i] * call.ways + c - first);
      call.gradient[c * call.taps + i] = taps[at / kLanes].gradient[at % kLanes];
    }
  }
}

}  // namespace

void stream_depthwise(const Call& call) {
  const auto count = static_cast<float>((call.last_band[-1].last_row - call.first_band->first_row) * call.to.row_pitch);
  Bundle bundle{call.first_channel >> __builtin_ctzll(call.ways), nullptr, reinterpret_cast<Tap*>(call.scratch)};
  for (Index c = call.first_channel; c < call.last_channel; c += call.ways, ++bundle.index) {
    const Index last = HWY_MIN(c + call.ways, call.last_channel);
    bundle.sources = call.source.length > 0 ? call.ring : call.sources + bundle.index * call.from.bundle_pitch;
    if (call.opens) open_taps(call, bundle.taps, c, last);
    for (int r = 0; r < call.reductions; ++r) bundle.sums[r] = {splat(0), splat(0), splat(0), false};
    !call.gradient ? run_bands<true, false>(call, bundle)
    : call.weights ? run_bands<true, true>(call, bundle)
                   : run_bands<false, true>(call, bundle);
    if (call.gradient && call.closes) close_taps(call, bundle.taps, c, last);
    for (int r = 0; r < call.reductions; ++r) {
      const Sums& sums = bundle.sums[r];
      call.partials[c * call.reductions + r] = {count, hn::GetLane(sums.pivot), total(sums.first), total(sums.second)};
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
