// Each lane samples its own image. One 32-bit gather fetches all channels of a pixel.
#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr hn::RebindToSigned<Tag> kIntegers;
using Integers = hn::Vec<hn::RebindToSigned<Tag>>;

/// One group of interleaved images, as each lane sees it.
struct Sampler {
  const Warp& warp;
  Vector settings[kWarpSettings];
  Vector column;    // Of each lane's pixel, counted from the vector's first.
  Integers images;  // The byte offset of each lane's image.

  Sampler(const Warp& w, Index group) : warp(w) {
    const Index image_bytes = w.height * w.width * w.channels;
    float values[kLanes];
    std::int32_t offsets[kLanes];
    for (int s = 0; s < kWarpSettings; ++s) {
      for (Index i = 0; i < kLanes; ++i) values[i] = w.settings[s * w.batch + group * w.lanes + i % w.lanes];
      settings[s] = load(values);
    }
    for (Index i = 0; i < kLanes; ++i) {
      const Index pixel = i / w.lanes;
      values[i] = static_cast<float>(pixel);
      offsets[i] = static_cast<std::int32_t>(picked_image(w, group * w.lanes + i % w.lanes) * image_bytes);
    }
    column = load(values);
    images = hn::LoadU(kIntegers, offsets);
  }

  static Integers integer(Index i) { return hn::Set(kIntegers, static_cast<std::int32_t>(i)); }

  HWY_INLINE Vector snapped(Vector from) const { return warp.nearest ? hn::Floor(from + splat(0.5F)) : from; }

  /// Adds `weight` times the pixel at whole coordinates (x, y) to each channel's sum.
  HWY_INLINE void accumulate(Vector x, Vector y, Vector weight, Vector* sums) const {
    const Vector inside_x = hn::Clamp(x, splat(0), splat(static_cast<float>(warp.width - 1)));
    const Vector inside_y = hn::Clamp(y, splat(0), splat(static_cast<float>(warp.height - 1)));
    weight = hn::IfThenElseZero(hn::And(x == inside_x, y == inside_y), weight);
    if (hn::AllTrue(kTag, weight == splat(0))) return;  // Whole-pixel shifts need only one of the four.
    const Integers pixel =
        hn::ConvertTo(kIntegers, inside_y) * integer(warp.width) + hn::ConvertTo(kIntegers, inside_x);
    Integers bytes = hn::GatherOffset(kIntegers, reinterpret_cast<const std::int32_t*>(warp.pixels),
                                      images + pixel * integer(warp.channels));
    SHOHIN_UNROLL for (int c = 0; c < kMaxImageChannels; ++c, bytes = hn::ShiftRight<8>(bytes)) {
      sums[c] = hn::MulAdd(hn::ConvertTo(kTag, hn::And(bytes, integer(0xff))), weight, sums[c]);
    }
  }

  HWY_INLINE void write_row(Index row, float* out) const {
    const Vector y = splat(static_cast<float>(row));
    const Vector one = splat(1);
    const Index length = warp.width * warp.lanes;
    const Index pixels_per_vector = kLanes / warp.lanes;
    Vector x = column;
    for (Index i = 0; i < length; i += kLanes, x += splat(static_cast<float>(pixels_per_vector))) {
      const Vector from_x = snapped(settings[kXx] * x + settings[kXy] * y + settings[kX0]);
      const Vector from_y = snapped(settings[kYx] * x + settings[kYy] * y + settings[kY0]);
      const Vector left = hn::Floor(from_x);
      const Vector top = hn::Floor(from_y);
      const Vector across = from_x - left;
      const Vector down = from_y - top;
      Vector sums[kMaxImageChannels] = {splat(0), splat(0), splat(0), splat(0)};
      accumulate(left, top, (one - across) * (one - down), sums);
      accumulate(left + one, top, across * (one - down), sums);
      accumulate(left, top + one, (one - across) * down, sums);
      accumulate(left + one, top + one, across * down, sums);
      const auto cut = hn::And(hn::And(x >= settings[kLeft], x < settings[kRight]),
                               hn::And(y >= settings[kTop], y < settings[kBottom]));
      SHOHIN_UNROLL for (int c = 0; c < kMaxImageChannels; ++c) {
        if (c >= warp.channels) break;
        const Vector v = hn::IfThenZeroElse(cut, hn::MulAdd(sums[c], splat(warp.scale[c]), splat(warp.shift[c])));
        float* to = out + c * warp.batch * warp.height * warp.width + i;
        i + kLanes <= length ? store(v, to) : store_first(v, to, length - i);
      }
    }
  }
};

}  // namespace

void warp(const Warp& w, Index first, Index last) {
  while (first < last) {
    const Index group = first / w.height;
    const Sampler sampler(w, group);
    for (; first < HWY_MIN(last, (group + 1) * w.height); ++first) {
      sampler.write_row(first - group * w.height, w.output + first * w.width * w.lanes);
    }
  }
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
