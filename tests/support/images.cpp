#include "support/images.h"

#include <stb/stb_image_write.h>

namespace shohin::test {
namespace {

void append(void* file, void* data, int size) {
  static_cast<std::string*>(file)->append(static_cast<char*>(data), size);
}

int narrow(Index i) { return static_cast<int>(i); }

}  // namespace

std::string png_of(const Image& image) {
  std::string file;
  stbi_write_png_to_func(append, &file, narrow(image.size.width), narrow(image.size.height), narrow(image.channels),
                         image.pixels.data(), 0);
  return file;
}

std::string jpeg_of(const Image& image) {
  std::string file;
  stbi_write_jpg_to_func(append, &file, narrow(image.size.width), narrow(image.size.height), narrow(image.channels),
                         image.pixels.data(), 100);
  return file;
}

Image tinted_noise(ImageSize size, Index bright_channel, std::uint64_t seed) {
  Random random(seed, "image");
  Image image{size, 3, {}};
  for (Index i = 0; i < 3 * size.width * size.height; ++i) {
    image.pixels.push_back(static_cast<std::uint8_t>(random.integer(0, 120) + (i % 3 == bright_channel ? 120 : 0)));
  }
  return image;
}

void write_colour_classes(const ScratchFolder& folder, const std::string& prefix, int count) {
  for (int i = 0; i < count; ++i) {
    for (const auto& [name, channel] : {std::pair("red", 0), std::pair("blue", 2)}) {
      const std::string file = fmt::format("{}{}/{}.png", prefix, name, i);
      folder.write(file, png_of(tinted_noise({12, 12}, channel, digest(file))));
    }
  }
}

}  // namespace shohin::test
