#include "shohin/report/image_encoding.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

namespace shohin {
namespace {

void append(void* bytes, void* data, int size) {
  auto& file = *static_cast<Bytes*>(bytes);
  file.insert(file.end(), static_cast<std::uint8_t*>(data), static_cast<std::uint8_t*>(data) + size);
}

/// `setting` is the last argument of `write`.
Bytes encode_with(decltype(stbi_write_png_to_func) write, const Image& image, int setting) {
  Bytes file;
  if (write(append, &file, static_cast<int>(image.size.width), static_cast<int>(image.size.height),
            static_cast<int>(image.channels), image.pixels.data(), setting) == 0) {
    throw std::bad_alloc();
  }
  return file;
}

}  // namespace

Bytes encode_png(const Image& image) {
  constexpr int kRowsWithoutGaps = 0;
  return encode_with(stbi_write_png_to_func, image, kRowsWithoutGaps);
}

Bytes encode_jpeg(const Image& image) {
  constexpr int kQuality = 88;
  return encode_with(stbi_write_jpg_to_func, image, kQuality);
}

}  // namespace shohin
