// Each lane samples its own image. One 32-bit gather fetches all channels of a pixel.
#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

constexpr hn::RebindToSigned<Tag> kIntegers;
using Integers = hn::Vec<hn::RebindToSigned<Tag>>;

/// One group of interleaved images, as each lane sees it.
struct Sampler {
  const Warp& warp;
  Vector settings[kWarpSettings], scene[kSceneSettings];
  Vector column;       // Of each lane's pixel, counted from the vector's first.
  Integers images[4];  // The byte offset of each lane's image, in each tile.

  Sampler(const Warp& w, Index group) : warp(w) {
    const auto by_lane = [&](auto value_of) {
      decltype(value_of(0, 0)) values[kLanes];
      for (Index i = 0; i < kLanes; ++i) values[i] = value_of(group * w.lanes + i % w.lanes, i / w.lanes);
      return hn::LoadU(hn::Rebind<decltype(value_of(0, 0)), Tag>(), values);
    };
    for (int s = 0; s < kWarpSettings; ++s)
      settings[s] = by_lane([&](Index n, Index) { return w.settings[s * w.batch + n]; });
    for (int s = 0; s < kSceneSettings; ++s)
      scene[s] = by_lane([&](Index n, Index) { return w.scenes ? w.scenes[s * w.batch + n] : 0; });
    column = by_lane([](Index, Index pixel) { return static_cast<float>(pixel); });
    for (int tile = 0; tile < 4; ++tile) {
      images[tile] = by_lane([&](Index n, Index) {
        return static_cast<std::int32_t>(picked_image(w, n, w.scenes ? tile : 0) * w.height * w.width * w.channels);
      });
    }
  }

  static Integers integer(Index i) { return hn::Set(kIntegers, static_cast<std::int32_t>(i)); }

  HWY_INLINE Vector snapped(Vector from) const { return warp.nearest ? hn::Floor(from + splat(0.5F)) : from; }

  /// Moves a position into the image of the tile that it lies in, and returns that image.
  HWY_INLINE Integers enter_tile(Vector& x, Vector& y) const {
    const auto right = x >= scene[kSeamX];
    const auto below = y >= scene[kSeamY];
    const auto choose = [&](Vector own, auto of_tile) SHOHIN_INLINE {
      return hn::IfThenElse(below, hn::IfThenElse(right, of_tile(3), of_tile(2)),
                            hn::IfThenElse(right, of_tile(1), own));
    };
    x += choose(splat(0), [&](int tile) { return scene[tile_setting(tile) + 1]; });
    y += choose(splat(0), [&](int tile) { return scene[tile_setting(tile) + 2]; });
    return hn::BitCast(kIntegers,
                       choose(hn::BitCast(kTag, images[0]), [&](int tile) { return hn::BitCast(kTag, images[tile]); }));
  }

  HWY_INLINE void change_colours(Vector* sums) const {
    const Vector old[] = {sums[0], sums[1], sums[2]};
    SHOHIN_UNROLL for (int c = 0; c < 3; ++c) {
      const Vector* row = &scene[kColours + 3 * c];
      sums[c] = hn::Clamp(row[0] * old[0] + row[1] * old[1] + row[2] * old[2], splat(0), splat(255));
    }
  }

  /// Adds `weight` times the pixel at whole coordinates (x, y) to each channel's sum.
  HWY_INLINE void accumulate(Integers image, Vector x, Vector y, Vector weight, Vector* sums) const {
    const Vector inside_x = hn::Clamp(x, splat(0), splat(static_cast<float>(warp.width - 1)));
    const Vector inside_y = hn::Clamp(y, splat(0), splat(static_cast<float>(warp.height - 1)));
    weight = hn::IfThenElseZero(hn::And(x == inside_x, y == inside_y), weight);
    if (hn::AllTrue(kTag, weight == splat(0))) return;  // Whole-pixel shifts need only one of the four.
    const Integers pixel =
        hn::ConvertTo(kIntegers, inside_y) * integer(warp.width) + hn::ConvertTo(kIntegers, inside_x);
    Integers bytes = hn::GatherOffset(kIntegers, reinterpret_cast<const std::int32_t*>(warp.pixels),
                                      image + pixel * integer(warp.channels));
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
      Vector from_x = snapped(settings[kXx] * x + settings[kXy] * y + settings[kX0]);
      Vector from_y = snapped(settings[kYx] * x + settings[kYy] * y + settings[kY0]);
      const Integers image = warp.scenes ? enter_tile(from_x, from_y) : images[0];
      const Vector left = hn::Floor(from_x);
      const Vector top = hn::Floor(from_y);
      const Vector across = from_x - left;
      const Vector down = from_y - top;
      Vector sums[kMaxImageChannels] = {splat(0), splat(0), splat(0), splat(0)};
      accumulate(image, left, top, (one - across) * (one - down), sums);
      accumulate(image, left + one, top, across * (one - down), sums);
      accumulate(image, left, top + one, (one - across) * down, sums);
      accumulate(image, left + one, top + one, across * down, sums);
      if (warp.scenes) change_colours(sums);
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
