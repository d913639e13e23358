// Depthwise convolution straight from tensor to tensor. A strip is one vector wide and kBandRows tall, so each row
// that it loads serves all the taps above each other. Padding is masks along a row, and rows that are left out.
#include "shohin/kernels/cpu/simd/outlet.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

/// For a kernel of `Height` rows that moves `Stride` of them at a time, on sources that lie `Step` floats apart.
template <int Height, int Stride, int Step>
struct StripSums {
  Vector sums[kBandRows];

  /// One column of the kernel. `prepare` takes a vector of sources through the inlet and the mask.
  template <class Prepare>
  HWY_INLINE void add_column(const StripCall& call, const Band& band, const float* row, const float* weights,
                             Prepare prepare) {
    Vector taps[Height];
    SHOHIN_UNROLL for (int k = 0; k < Height; ++k) taps[k] =
        splat(weights[(call.turned ? Height - 1 - k : k) * call.kernel_columns]);
    SHOHIN_UNROLL for (int i = 0; i < (kBandRows - 1) * Stride + Height; ++i, row += call.source_row_pitch) {
      if (HWY_UNLIKELY(i >= band.last)) break;
      if (i < Height - 1 && i < band.first) continue;
      const Vector v = in_register(prepare(load_every<Step>(row)));
      SHOHIN_UNROLL for (int k = 0; k < Height; ++k) {
        const int r = (i - k) / Stride;
        if (i >= k && (i - k) % Stride == 0 && r < kBandRows) sums[r] = hn::MulAdd(taps[k], v, sums[r]);
      }
    }
  }

  HWY_INLINE void write(const StripCall& call, const Outlet& outlet, const Band& band, const Strip& strip) {
    const auto for_each = [&](auto visit) SHOHIN_INLINE {
      SHOHIN_UNROLL for (int r = 0; r < kBandRows; ++r) {
        if (HWY_UNLIKELY(r == band.rows)) break;
        visit(sums[r], band.to + strip.to + r * call.target_row_pitch);
      }
    };
    add_and_clamp(outlet, for_each);
    if (kLanes == 16 || strip.lanes == kLanes) return store_sums(outlet, strip.lanes, for_each);
    Vector ragged[kBandRows];
    SHOHIN_UNROLL for (int r = 0; r < kBandRows; ++r) ragged[r] = sums[r];
    store_ragged(ragged, band.rows, outlet.data + band.to + strip.to, call.target_row_pitch, strip.lanes);
  }
};

template <bool Floors>
HWY_INLINE Vector floored(const StripCall& call, Vector v) {
  return Floors ? at_least(splat(call.floor), v) : v;
}

/// Keeps the memory of the next few channels on its way. Another core may hold it, and runs are short.
class ChannelPrefetcher {
 public:
  explicit ChannelPrefetcher(const StripCall& call) : lead_(kLeadFloats / (call.last_source - call.first_source)) {}

  HWY_INLINE void reach(const StripCall& call, Index channel) {
    for (; lead_ > 0 && next_ < HWY_MIN(channel + 1 + lead_, call.channels); ++next_) {
      const float* const from = call.from + next_ * call.source_pitch;
      for (Index i = call.first_source; i < call.last_source; i += kCacheLine) __builtin_prefetch(from + i);
      const float* const to = call.to.data + next_ * call.target_pitch;
      for (Index i = call.first_target; i < call.last_target; i += kCacheLine) prefetch_to_write(to + i);
    }
  }

 private:
  static constexpr Index kLeadFloats = 640;  // The hardware follows longer runs by itself.
  Index lead_;
  Index next_ = 0;
};

template <int Height, int Stride, int Step, bool Floors>
HWY_NOINLINE void run_strips(const StripCall& arguments) {
  const StripCall call = arguments;
  const auto read = [&](Vector v) SHOHIN_INLINE { return floored<Floors>(call, v); };
  ChannelPrefetcher prefetcher(call);
  for (Index c = 0; c < call.channels; ++c) {
    prefetcher.reach(call, c);
    const Outlet outlet = call.to.at(c, c * call.target_pitch);
    const float* const weights = call.weights + c * Height * call.kernel_columns;
    for (Index b = 0; b < call.band_count; ++b) {
      const Band band = call.bands[b];
      const Move* column = call.columns;
      for (const Strip* strip = call.strips; strip != call.strips + call.strip_count; ++strip) {
        StripSums<Height, Stride, Step> sums;
        SHOHIN_UNROLL for (Vector& sum : sums.sums) sum = splat(outlet.shift ? *outlet.shift : 0);
        for (const Move* const end = column + strip->columns; column != end; ++column) {
          const float* const row = call.from + c * call.source_pitch + band.from + column->from;
          if (Height == 3 && column->lanes == (1U << kLanes) - 1) {
            sums.add_column(call, band, row, weights + column->to, read);
          } else {
            sums.add_column(call, band, row, weights + column->to,
                            [&, kept = mask_of(column->lanes)](Vector v)
                                SHOHIN_INLINE { return hn::IfThenElseZero(kept, read(v)); });
          }
        }
        sums.write(call, outlet, band, *strip);
      }
    }
  }
}

}  // namespace

void convolve_strips(const StripCall& call) {
  const bool floors = call.floor != Clamp{}.low;
  with_constant<2>(call.kernel_rows / 2, [&](auto half) {
    with_constant<2>(call.stride, [&](auto stride) {
      with_constant<2>(call.step, [&](auto step) {
        constexpr int kHeight = 2 * decltype(half)::value + 1;
        constexpr int kStride = decltype(stride)::value;
        // Only the commonest shapes are worth a second copy, without the floor.
        constexpr bool kAlwaysFloors =
            kIsLastResort || kHeight > 3 || kStride != step() || (kHasRibbons && kStride == 1);
        floors ? run_strips<kHeight, kStride, step(), true>(call)
               : run_strips<kHeight, kStride, step(), kAlwaysFloors>(call);
      });
    });
  });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
