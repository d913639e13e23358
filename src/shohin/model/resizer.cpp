// Rows are blended first, as plain bytes whatever they mean: that pass sees all the pixels, and vectorises. Columns
// follow, and only the few pixels that remain are converted to RGB.
#include "shohin/model/resizer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "shohin/core/error.h"

namespace shohin {
namespace {

using Pixel = float __attribute__((vector_size(16)));  // Three components, and a lane to spare.
using WholePixel = std::int32_t __attribute__((vector_size(16)));

constexpr Index kMostBytesPerPixel = 4;

/// The inputs of one output pixel along one axis.
struct Triangle {
  double centre, radius;
  Index first, last;

  Triangle(Index at, Index out, Index in) {
    const double scale = static_cast<double>(in) / static_cast<double>(out);
    centre = (static_cast<double>(at) + 0.5) * scale - 0.5;
    radius = std::max(1.0, scale);
    first = static_cast<Index>(std::max(0.0, centre - radius + 1));
    last = std::min(in, static_cast<Index>(std::ceil(centre + radius)));
  }

  /// At most 1.
  double weight(Index i) const { return 1 - std::abs(static_cast<double>(i) - centre) / radius; }
};

struct Plane {
  const std::uint8_t* bytes;
  Index stride;
  Index length;      // Of a row.
  int halvings = 0;  // Of the number of rows.
};

constexpr Index kRowsInALane = 4;  // Add up in 16 bits, with six bits of fraction.
constexpr Index kRowsInAPass = 8;

struct WeightedRows {
  std::array<const std::uint8_t*, kRowsInAPass> bytes;
  std::array<std::uint16_t, kRowsInAPass> weights;
};

template <Index Count, bool Adds>
[[gnu::always_inline]] inline void add_rows(const WeightedRows rows, Index length, float* __restrict sums) {
  for (Index i = 0; i < length; ++i) {
    std::array<std::uint16_t, 2> lanes{};
    for (Index r = 0; r < Count; ++r) {
      const auto widened = static_cast<std::uint16_t>(rows.bytes[r][i] << 8);
      lanes[r / kRowsInALane] += static_cast<std::uint16_t>(std::uint32_t{widened} * rows.weights[r] >> 16);
    }
    sums[i] = static_cast<float>(lanes[0] + lanes[1]) + (Adds ? sums[i] : -0.0F);
  }
}

/// Writes a weighted sum of rows, and returns the factor that makes it their mean. The sums are exact, so wider vectors
/// change nothing but the time.
SHOHIN_ALSO_FOR_AVX2 float blend_rows(const Plane& plane, const Triangle& filter, float* sums) {
  Index total = 0;
  for (Index y = filter.first; y < filter.last; y += kRowsInAPass) {
    WeightedRows rows{};
    for (Index r = 0; r < kRowsInAPass; ++r) {
      rows.bytes[r] = plane.bytes + (std::min(y + r, filter.last - 1) >> plane.halvings) * plane.stride;
      if (y + r < filter.last)
        total += rows.weights[r] = static_cast<std::uint16_t>(65536.0 / kRowsInALane * filter.weight(y + r));
    }
    const Index count = filter.last - y;
    if (y > filter.first) {
      count <= 4 ? add_rows<4, true>(rows, plane.length, sums) : add_rows<8, true>(rows, plane.length, sums);
    } else if (count <= 4) {
      add_rows<4, false>(rows, plane.length, sums);
    } else {
      count <= 5 ? add_rows<5, false>(rows, plane.length, sums) : add_rows<8, false>(rows, plane.length, sums);
    }
  }
  return 256.0F / static_cast<float>(total);
}

constexpr bool is_yuv(PixelFormat format) { return format == PixelFormat::nv12 || format == PixelFormat::yuyv; }

constexpr Index bytes_per_pixel(PixelFormat format) {
  using enum PixelFormat;
  return format == grey || format == nv12 ? 1 : format == yuyv ? 2 : format == rgb || format == bgr ? 3 : 4;
}

/// Pixel `x` of a blended row, with its components in the format's own order.
template <PixelFormat Format>
Pixel pixel_at(const float* row, const float* chroma, Index x) {
  if constexpr (Format == PixelFormat::grey) return Pixel{row[x], row[x], row[x]};
  if constexpr (Format == PixelFormat::nv12) return Pixel{row[x], chroma[x & ~1], chroma[x | 1]};
  if constexpr (Format == PixelFormat::yuyv) return Pixel{row[2 * x], row[(2 * x & ~3) + 1], row[2 * x | 3]};
  Pixel pixel;
  std::memcpy(&pixel, row + x * bytes_per_pixel(Format), sizeof pixel);
  return pixel;
}

class YuvToRgb {
 public:
  explicit YuvToRgb(YuvEncoding encoding) {
    const bool full = encoding == YuvEncoding::full_range_bt601;
    const float red = encoding == YuvEncoding::bt709 ? 0.2126F : 0.299F;  // Their shares of Y.
    const float blue = encoding == YuvEncoding::bt709 ? 0.0722F : 0.114F;
    const float green = 1 - red - blue;
    const float range = full ? 2 : 2 * 255.0F / 224;
    black_ = full ? 0 : 16;
    y_ = full ? 1 : 255.0F / 219;
    u_ = Pixel{0, -blue / green, 1} * ((1 - blue) * range);
    v_ = Pixel{1, -red / green, 0} * ((1 - red) * range);
  }

  Pixel operator()(Pixel yuv) const {
    Pixel rgb = (yuv[0] - black_) * y_ + (yuv[1] - 128) * u_ + (yuv[2] - 128) * v_;
    for (int c = 0; c < 3; ++c) rgb[c] = std::clamp<float>(rgb[c], 0, 255);
    return rgb;
  }

 private:
  float black_, y_;
  Pixel u_, v_;
};

/// Rec. 601 luma.
float grey_of(Pixel rgb) { return 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2]; }

}  // namespace

Resizer::Resizer(const Preprocessing& input, Index widest)
    : input_(input),
      channels_(input.channels),
      widest_(widest),
      firsts_(input.size.width),
      // The triangles overlap by half, and rounding may add a weight of zero at either end of each.
      weights_(std::make_unique_for_overwrite<float[]>(2 * std::max(widest, input.size.width) + 2 * input.size.width)),
      row_(std::make_unique_for_overwrite<float[]>(widest * kMostBytesPerPixel)) {}

Frame Resizer::checked(Frame frame) const {
  const auto [width, height] = frame.size;
  if (!frame.pixels) throw InputError("the frame's pixels are null");
  if (std::min(width, height) < 1 || width > widest_)
    throw InputError("a frame has at least one row of 1 to {} pixels, and this is {}x{}", widest_, width, height);
  if (is_yuv(frame.format) && width % 2 != 0) throw InputError("a YUV frame has an even width, not {}", width);
  if (frame.format == PixelFormat::nv12 && height % 2 != 0)
    throw InputError("an NV12 frame has an even height, not {}", height);
  const Index packed = width * bytes_per_pixel(frame.format);
  if (frame.stride == 0) frame.stride = packed;
  if (frame.stride < packed)
    throw InputError("the frame's stride is {} bytes, but a row of its pixels takes {}", frame.stride, packed);
  if (!frame.chroma && frame.format == PixelFormat::nv12) frame.chroma = frame.pixels + height * frame.stride;
  return frame;
}

/// Every column gets as many weights, so that the loop over them has no branch to mispredict.
void Resizer::list_columns(Index width) {
  if (std::exchange(listed_, {width, to_.width}) == std::pair(width, to_.width)) return;
  taps_ = 0;
  for (Index x = 0; x < to_.width; ++x) {
    const Triangle filter(x, to_.width, width);
    taps_ = std::max(taps_, filter.last - filter.first);
  }
  float* weights = weights_.get();
  for (Index x = 0; x < to_.width; ++x) {
    const Triangle filter(x, to_.width, width);
    firsts_[x] = std::min(filter.first, width - taps_);
    double total = 0;
    for (Index i = filter.first; i < filter.last; ++i) total += filter.weight(i);
    for (Index i = firsts_[x]; i < firsts_[x] + taps_; ++i)
      *weights++ = i >= filter.first && i < filter.last ? static_cast<float>(filter.weight(i) / total) : 0;
  }
}

template <PixelFormat Format>
void Resizer::resize_as(const Frame& frame, Index first, Index last, std::uint8_t* out) {
  const Index length = frame.size.width * bytes_per_pixel(Format);
  float* const chroma = row_.get() + length;
  if (bytes_per_pixel(Format) == 3) row_[length] = 0;  // The last pixel's spare lane.
  const YuvToRgb to_rgb(frame.yuv);
  // Copies, since a store of bytes might change any member.
  const float* const row = row_.get();
  const auto firsts = std::span(firsts_).first(to_.width);
  const Index taps = taps_;
  const bool is_grey = channels_ == 1;
  for (Index y = first; y < last; ++y, out += (input_.size.width - to_.width) * channels_) {
    const Triangle rows(y, to_.height, frame.size.height);
    const float scale = blend_rows({frame.pixels, frame.stride, length}, rows, row_.get());
    if (Format == PixelFormat::nv12) blend_rows({frame.chroma, frame.stride, length, 1}, rows, chroma);
    const float* weights = weights_.get();
    for (const Index column : firsts) {
      Pixel pixel{};
#pragma GCC unroll 8
      for (Index i = 0; i < taps; ++i) pixel += *weights++ * pixel_at<Format>(row, chroma, column + i);
      pixel *= scale;
      if (is_yuv(Format)) pixel = to_rgb(pixel);
      if (Format == PixelFormat::bgr || Format == PixelFormat::bgra) pixel = Pixel{pixel[2], pixel[1], pixel[0]};
      if (Format != PixelFormat::grey && is_grey) pixel[0] = grey_of(pixel);
      const auto rounded = __builtin_convertvector(pixel + 0.5F, WholePixel);
      *out++ = rounded[0];
      if (!is_grey) *out++ = rounded[1], *out++ = rounded[2];
    }
  }
}

void Resizer::resize(const Frame& frame, std::span<std::uint8_t> out, Index first, Index last) {
  using enum PixelFormat;
  constexpr std::uint8_t kPadding = 114;  // As other detectors have it.
  const Index pitch = input_.size.width * channels_;
  const Placement place = input_.place(frame.size);
  to_ = place.size;
  if (to_ != input_.size) std::ranges::fill(out.subspan(first * pitch, (last - first) * pitch), kPadding);
  // From here on, rows count from the frame's first.
  first = std::max<Index>(first - place.top, 0);
  last = std::min(last - place.top, to_.height);
  if (first >= last) return;
  std::uint8_t* const to = &out[(place.top + first) * pitch + place.left * channels_];
  if (frame.size == to_ && frame.format == (channels_ == 1 ? grey : rgb)) {
    for (Index y = first; y < last; ++y)
      std::copy_n(frame.pixels + y * frame.stride, to_.width * channels_, to + (y - first) * pitch);
    return;
  }
  list_columns(frame.size.width);
  switch (frame.format) {
    case rgb: return resize_as<rgb>(frame, first, last, to);
    case bgr: return resize_as<bgr>(frame, first, last, to);
    case rgba: return resize_as<rgba>(frame, first, last, to);
    case bgra: return resize_as<bgra>(frame, first, last, to);
    case grey: return resize_as<grey>(frame, first, last, to);
    case nv12: return resize_as<nv12>(frame, first, last, to);
    case yuyv: return resize_as<yuyv>(frame, first, last, to);
  }
}

}  // namespace shohin
