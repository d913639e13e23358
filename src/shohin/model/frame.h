// An 8-bit image in somebody else's memory, in one of the formats that cameras and decoders give.
#pragma once

#include "shohin/model/image.h"

namespace shohin {

enum class PixelFormat : std::uint8_t {
  rgb,
  bgr,
  rgba,  // The fourth byte is ignored, here and in bgra.
  bgra,
  grey,
  nv12,  // A plane of Y, and one of U and V in turns for every two by two pixels.
  yuyv,  // Y U Y V for every two pixels.
};

/// How Y, U and V encode colours. In the first two, Y runs from 16 to 235.
enum class YuvEncoding : std::uint8_t { bt601, bt709, full_range_bt601 };

struct Frame {
  const std::uint8_t* pixels = nullptr;
  ImageSize size;
  PixelFormat format = PixelFormat::rgb;
  Index stride = 0;  // Bytes from one row to the next, in both planes. 0: the rows are packed.
  YuvEncoding yuv = YuvEncoding::bt601;
  const std::uint8_t* chroma = nullptr;  // NV12's second plane. Null: it follows the first.
};

inline Frame frame_of(const Image& image) {
  return {image.pixels.data(), image.size, image.channels == 1 ? PixelFormat::grey : PixelFormat::rgb};
}

}  // namespace shohin
