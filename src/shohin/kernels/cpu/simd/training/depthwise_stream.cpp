// The loops of DepthwiseStream.
#include "shohin/kernels/cpu/simd/lane_sums.h"
#include "shohin/kernels/cpu/simd/training/loops.h"
#include "shohin/kernels/cpu/simd/training/short_chain.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

using Call = DepthwiseCall;

constexpr int kMostCells = Call::kMostCells;

/// A weight in every lane, and the sum for its gradient.
struct Tap {
  float weight[kLanes], gradient[kLanes];
};

/// What lasts for one channel.
struct Channel {
  Index index;
  Tap* taps;
  Sums sums[kMaxReductions];
};

template <int N>
HWY_NOINLINE void stage_cells(const ShortChain& chain, Index channel, Index offset, Index lead, float* to) {
  Vector cells[N];
  run_source(chain, {channel, offset, kLanes, lead}, cells);
  SHOHIN_UNROLL for (int j = 0; j < N; ++j) store(cells[j], to + j * kLanes);
}

template <int N, bool Correlates>
struct Cells {
  Vector sums[N], companions[N];

  /// Each source is loaded once for all the taps of the run, and for both products.
  template <int Width>
  HWY_INLINE void add(const float* source, Index step, Tap* taps) {
    Vector weights[Width];
    Vector gradients[Width];
    SHOHIN_UNROLL for (int t = 0; t < Width; ++t) {
      weights[t] = load(taps[t].weight);
      if constexpr (Correlates) gradients[t] = load(taps[t].gradient);
    }
    for_each_step<N + Width - 1>(source, step, [&](int i, const float* at) SHOHIN_INLINE {
      const Vector v = in_register(load(at));
      SHOHIN_UNROLL for (int t = 0; t < Width; ++t) {
        if (i < t || i - t >= N) continue;
        sums[i - t] = hn::MulAdd(weights[t], v, sums[i - t]);
        if constexpr (Correlates) gradients[t] = hn::MulAdd(companions[i - t], v, gradients[t]);
      }
    });
    if constexpr (Correlates) {
      SHOHIN_UNROLL for (int t = 0; t < Width; ++t) store(gradients[t], taps[t].gradient);
    }
  }
};

template <int N, bool Correlates>
HWY_NOINLINE void run_tile(const Call& call, Channel& channel, const Call::Row& row, const Call::Tile& tile,
                           Index offset, Index lead) {
  const Site site{channel.index, offset, call.to.step, lead};
  Cells<N, Correlates> cells;
  if constexpr (Correlates) run_source(call.companion, site, cells.companions);
  SHOHIN_UNROLL for (Vector& sum : cells.sums) sum = splat(0);
  for (const Call::Run* run = tile.first; run != tile.last; ++run) {
    const float* const ring = call.ring + run->from;
    Tap* const taps = channel.taps + run->tap;
    const Index step = call.from.step;
    with_constant<Call::kWidestRun>(run->width, [&](auto width) SHOHIN_INLINE {
      for (const Call::Line* line = row.first; line != row.last; ++line) {
        cells.template add<width()>(ring + line->from, step, taps + line->taps);
      }
    });
  }
  run_sink(call.sink, site, cells.sums, channel.sums);
  if (float* const to = call.destination) {
    for_each_step<N>(to + offset, site.step, [&](int j, float* at) SHOHIN_INLINE {
      prefetch_to_write(at + lead);
      store(cells.sums[j], at);
    });
  }
}

HWY_INLINE Index lead_at(const Call::Lead& lead, Index offset) {
  return lead.distance + (offset >= lead.turn ? lead.gap : 0);
}

HWY_INLINE void stage_row(const Call& call, Index c, Index image, Index row) {
  const Call::Side& from = call.from;
  const Index offset = (image * from.rows + row) * from.row_pitch;
  const Index lead = lead_at(from.lead, offset);
  float* const to = call.ring + call.ring_rows[row];
  for (Index at = 0; at < from.row_pitch; at += kMostCells * kLanes) {
    with_constant<kMostCells>(HWY_MIN(kMostCells, (from.row_pitch - at) / kLanes), [&](auto n) SHOHIN_INLINE {
      stage_cells<n()>(call.source, c, c * from.channel_pitch + offset + at, lead, to + at);
    });
  }
}

template <bool Correlates>
HWY_INLINE void run_rows(const Call& call, Index c, Channel& channel) {
  constexpr int kCells = Correlates ? 2 * kTileVectors : kMostCells;
  const Call::Side& to = call.to;
  Index image = call.first_image;
  Index y = call.first_row - image * to.rows;
  Index staged = 0;  // The first of the image's source rows that has not been.
  for (Index offset = call.first_row * to.row_pitch; offset < call.last_row * to.row_pitch; offset += to.row_pitch) {
    const Call::Row& row = call.rows[y];
    for (staged = HWY_MAX(staged, row.first_source); staged < row.last_source; ++staged)
      stage_row(call, c, image, staged);
    for (const Call::Tile* tile = call.first_tile; tile != call.last_tile; ++tile) {
      with_constant<kCells>(tile->cells, [&](auto n) SHOHIN_INLINE {
        run_tile<n(), Correlates>(call, channel, row, *tile, c * to.channel_pitch + offset + tile->to,
                                  lead_at(to.lead, offset));
      });
    }
    if (++y == to.rows) {
      ++image;
      y = staged = 0;
    }
  }
}

void write_gradient(const Call& call, const Tap* taps, float* gradient) {
  constexpr Index kAtOnce = 9;
  for (Index first = 0; first < call.taps; first += kAtOnce) {
    Vector sums[kAtOnce];
    SHOHIN_UNROLL for (Index i = 0; i < kAtOnce; ++i) sums[i] =
        load(taps[call.tap_order[HWY_MIN(first + i, call.taps - 1)]].gradient);
    float totals[kAtOnce + kLanes];
    sum_each<kAtOnce>(sums, totals);
    for (Index i = 0; i < HWY_MIN(kAtOnce, call.taps - first); ++i) gradient[first + i] = totals[i];
  }
}

}  // namespace

void stream_depthwise(const Call& call) {
  const auto count = static_cast<float>((call.last_row - call.first_row) * call.to.row_pitch);
  Channel channel{.taps = reinterpret_cast<Tap*>(call.scratch)};
  for (Index c = call.first_channel; c < call.last_channel; ++c) {
    channel.index = c;
    for (Index i = 0; i < call.taps; ++i) {
      Tap& tap = channel.taps[call.tap_order[i]];
      store(splat(call.weights ? call.weights[c * call.taps + i] : 0), tap.weight);
      store(splat(0), tap.gradient);
    }
    for (int r = 0; r < call.reductions; ++r) channel.sums[r] = {splat(0), splat(0), splat(0), false};
    call.gradient ? run_rows<true>(call, c, channel) : run_rows<false>(call, c, channel);
    if (call.gradient) write_gradient(call, channel.taps, call.gradient + c * call.taps);
    for (int r = 0; r < call.reductions; ++r) {
      const Sums& sums = channel.sums[r];
      call.partials[c * call.reductions + r] = {count, hn::GetLane(sums.pivot), total(sums.first), total(sums.second)};
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
