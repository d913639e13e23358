#include "shohin/datasets/image_file.h"

#include <libheif/heif.h>
#include <webp/encode.h>

#include <cstdio>  // Which the next one needs.
//
#include <jpeglib.h>

#include "shohin/datasets/label_map.h"
#include "support/images.h"

namespace shohin::test {
namespace {

using namespace std::string_literals;

/// 26 bytes, with nothing but an orientation.
std::string exif_of(char orientation) {
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0\0\0\0\0"s;
}

std::string jpeg_with(const std::string& exif, const Image& image) {
  return jpeg_of(image).insert(2, "\xff\xe1\0\x22"s + "Exif\0\0"s + exif);
}

/// After the pixels. The decoders ignore the checksum of a chunk that they can do without.
std::string png_with(const std::string& exif, const Image& image) {
  std::string png = png_of(image);
  return png.insert(png.size() - 12, "\0\0\0\x1a"s + "eXIf" + exif + "none");
}

/// 64x32 of one colour, given as the values of a pixel.
Image plain(const Bytes& pixel) {
  Image image{{64, 32}, std::ssize(pixel)};
  for (int i = 0; i < 64 * 32; ++i) image.pixels.insert(image.pixels.end(), pixel.begin(), pixel.end());
  return image;
}

std::string progressive_jpeg(Image image) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = image.size.width, jpeg.image_height = image.size.height;
  jpeg.input_components = static_cast<int>(image.channels);
  jpeg.in_color_space = image.channels == 4 ? JCS_CMYK : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (JSAMPROW row = image.pixels.data(); jpeg.next_scanline < jpeg.image_height;)
    jpeg_write_scanlines(&jpeg, &row, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(as_text({bytes, size}));
  std::free(bytes);
  return file;
}

std::string webp_of(const Image& image) {
  std::uint8_t* bytes = nullptr;
  const auto width = static_cast<int>(image.size.width);
  const std::size_t size =
      WebPEncodeLosslessRGB(image.pixels.data(), width, static_cast<int>(image.size.height), width * 3, &bytes);
  std::string file(as_text({bytes, size}));
  WebPFree(bytes);
  return file;
}

/// In the extended layout, which states the size again. For tiny images.
std::string webp_with(const std::string& exif, const Image& image) {
  const auto little_endian = [](std::size_t number, std::size_t bytes) {
    return static_cast<char>(number) + std::string(bytes - 1, 0);
  };
  const std::string body = "WEBPVP8X\x0a\0\0\0\x08\0\0\0"s + little_endian(image.size.width - 1, 3) +
                           little_endian(image.size.height - 1, 3) + webp_of(image).substr(12) + "EXIF" +
                           little_endian(exif.size(), 4) + exif;
  return "RIFF" + little_endian(body.size(), 4) + body;
}

void write_heif(const Image& image, heif_compression_format format, const std::filesystem::path& path) {
  heif_init(nullptr);
  heif_context* context = heif_context_alloc();
  heif_encoder* encoder = nullptr;
  REQUIRE(heif_context_get_encoder_for_format(context, format, &encoder).code == heif_error_Ok);
  heif_encoder_set_lossy_quality(encoder, 95);
  heif_image* planes = nullptr;
  heif_image_create(64, 32, heif_colorspace_RGB, heif_chroma_interleaved_RGB, &planes);
  heif_image_add_plane(planes, heif_channel_interleaved, 64, 32, 8);
  int pitch = 0;
  std::uint8_t* rows = heif_image_get_plane(planes, heif_channel_interleaved, &pitch);
  for (Index y = 0; y < 32; ++y) std::copy_n(image.pixels.begin(), 64 * 3, rows + y * pitch);
  heif_context_encode_image(context, planes, encoder, nullptr, nullptr);
  heif_context_write_to_file(context, path.c_str());
  heif_image_release(planes);
  heif_encoder_release(encoder);
  heif_context_free(context);
}

TEST_CASE("progressive, CMYK, WebP, HEIC and AVIF images give their colours, and are refused when cut short") {
  const ScratchFolder folder;
  const Image orange = plain({200, 100, 50});
  folder.write("progressive", progressive_jpeg(orange));
  folder.write("cmyk", progressive_jpeg(plain({200, 100, 50, 255})));  // JPEG stores inks inverted.
  folder.write("webp", webp_of(orange));
  write_heif(orange, heif_compression_HEVC, folder / "heic");
  write_heif(orange, heif_compression_AV1, folder / "avif");
  for (const char* name : {"progressive", "cmyk", "webp", "heic", "avif"}) {
    INFO(std::string(name));
    const Image image = read_image(folder / name);
    CHECK(image.size == orange.size);
    CHECK(std::ranges::equal(image.pixels, orange.pixels, [](int a, int b) { return std::abs(a - b) <= 3; }));
    std::filesystem::resize_file(folder / name, std::filesystem::file_size(folder / name) - 10);
    check_refused([&] { read_image(folder / name); }, name);
  }
}

TEST_CASE("an image is decoded by its content, whatever its name") {
  const ScratchFolder folder;
  const Image image = tinted_noise({5, 3}, 0, 1);
  const Image read = read_image(folder.write("really-png.jpg", png_of(image)));
  CHECK(read.size == image.size);
  CHECK(read.pixels == image.pixels);
  CHECK(read_image(folder.write("a.ppm", "P6\n# comment\n1 1\n255\nabc")).pixels == Bytes{'a', 'b', 'c'});
  CHECK(looks_like_image(folder.write("no-extension", png_of(image))));
  CHECK(looks_like_image(folder.write("UPPER.JPG", "")));
  CHECK_FALSE(looks_like_image(folder.write("notes.txt", "these are some notes on the data")));
}

TEST_CASE("transparency is laid over white") {
  const ScratchFolder folder;
  CHECK(read_image(folder.write("a.png", png_of({{2, 1}, 4, {0, 0, 0, 0, 10, 20, 30, 255}}))).pixels ==
        Bytes{255, 255, 255, 10, 20, 30});
  CHECK(read_image(folder.write("b.png", png_of({{1, 1}, 2, {0, 51}}))).pixels == Bytes{204});
}

TEST_CASE("a 16-bit image is read by its high bytes, unless they are all zero") {
  // Two 8-bit channels have the bytes of one 16-bit channel. The decoder ignores the header's checksum.
  const auto grey16 = [](Bytes bytes) { return png_of({{1, 1}, 2, std::move(bytes)}).replace(24, 2, "\x10\0"s); };
  const ScratchFolder folder;
  CHECK(read_image(folder.write("a.png", grey16({200, 7}))).pixels == Bytes{200});
  CHECK(read_image(folder.write("a.png", grey16({0, 0}))).pixels == Bytes{0});
  check_refused([&] { read_image(folder.write("a.png", grey16({0, 99}))); }, "only the lowest 8 of its 16 bits");
  const std::string with_alpha = png_of({{1, 1}, 4, {0, 99, 255, 255}}).replace(24, 2, "\x10\x04"s);
  check_refused([&] { read_image(folder.write("a.png", with_alpha)); }, "only the lowest 8 of its 16 bits");
}

TEST_CASE("all eight EXIF orientations are turned upright, in photos and in masks") {
  // Stored as   0 1 2
  //             3 4 5   in grey levels of 40.
  Image stored{{3, 2}, 3, {}};
  for (int i = 0; i < 18; ++i) stored.pixels.push_back(static_cast<std::uint8_t>(i / 3 * 40));
  const ScratchFolder folder;
  for (char orientation = 1;
       const std::string expected : {"012345", "210543", "543210", "345012", "031425", "304152", "524130", "251403"}) {
    const auto check = [&](const auto& values, ImageSize size) {
      std::string seen;
      for (std::size_t i = 0; i < values.size(); i += 3) seen += std::to_string((values[i] + 20) / 40);
      CHECK(seen == expected);
      CHECK(size.width == (orientation < 5 ? 3 : 2));
    };
    for (const auto encode : {jpeg_with, png_with, webp_with}) {
      const auto file = folder.write("a", encode(exif_of(orientation), stored));
      const Image image = read_image(file);
      check(image.pixels, image.size);
      const RawMap map = read_raw_map(file);
      check(map.values, map.size);
    }
    ++orientation;
  }
}

TEST_CASE("a file that cannot be decoded is named, with the cause") {
  const ScratchFolder folder;
  const Image image = tinted_noise({40, 40}, 0, 1);
  const auto check = [&](const std::string& contents, const char* words) {
    check_refused([&] { read_image(folder.write("a.jpg", contents)); }, "a.jpg: "s + words);
  };
  check(jpeg_of(image).substr(0, 1500), "it is not a whole JPEG image");
  check("\xff\xd8\xff\xc4\xff\x0a\0"s + std::string(16, '\xff'), "it is not a whole JPEG image");  // 4,080 codes.
  check(png_of(image).substr(0, 1500), "it is not a whole PNG image");
  check("P5 40 40 255 too few pixels", "it is not a whole 8-bit PGM image");
  check("P6 1 1 255 ab", "it is not a whole 8-bit PPM image");
  check("P5 1 1 65535 ab", "it is not a whole 8-bit PGM image");
  check("BM\xff\xff\0\0"s, "it is not a whole BMP image");
  check("GIF89a", "it is not a whole GIF image");
  check(png_of(image).erase(100, 1000), "this PNG image is damaged");
  check("", "it is empty");
  check("<html>Not found</html>", "it is not a JPEG");
  check("RIFF1234WEBPVP8 ", "this WebP image is damaged");
  check("II*\0 and so on"s, "it is a TIFF image");
  check(
      "\0\0\0\x18"
      "ftypheic"s,
      "this HEIC image is damaged");
  check("P5 30000 30000 255 ", "at 30000x30000 it is past the limit");
}

TEST_CASE("a camera's JPEG with stray bytes or without Huffman tables gives the clean file's pixels") {
  const ScratchFolder folder;
  const std::string clean = jpeg_of(tinted_noise({40, 24}, 0, 1));
  const Bytes pixels = read_image(folder.write("clean.jpg", clean)).pixels;
  const std::size_t tables = clean.find("\xff\xc4");
  CHECK(read_image(folder.write("a.jpg", std::string(clean).insert(tables, "\0\0"s))).pixels == pixels);
  CHECK(read_image(folder.write("b.jpg", clean.substr(0, tables) + clean.substr(clean.find("\xff\xda")))).pixels ==
        pixels);
  check_refused([&] { read_image(folder.write("c.jpg", clean.substr(0, 800) + "\xff\xd9")); }, "damaged");
}

}  // namespace
}  // namespace shohin::test
