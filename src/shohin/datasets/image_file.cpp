#include "shohin/datasets/image_file.h"

#include <libheif/heif.h>
#include <stb/stb_image.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "shohin/core/error.h"
#include "shohin/datasets/orientation.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// Depending on its version, the decoder makes up the missing end of a file. So these look for it first.

/// Walking the segments up to the first scan skips the thumbnail, which has an end marker of its own.
bool is_whole_jpeg(const Bytes& bytes) {
  constexpr std::uint8_t kStartOfScan = 0xda;
  std::size_t at = 2;
  while (at + 4 <= bytes.size() && bytes[at] == 0xff && bytes[at + 1] != kStartOfScan) {
    at += bytes[at + 1] == 0xff ? 1 : 2 + (bytes[at + 2] << 8 | bytes[at + 3]);
  }
  return as_text(bytes).find("\xff\xd9", at) != std::string_view::npos;
}

bool is_whole_png(const Bytes& bytes) { return as_text(bytes).rfind("IEND") != std::string_view::npos; }
bool is_whole_gif(const Bytes& bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find_last_not_of("\0\r\n "sv) + 1).ends_with("\0;"sv);
}

bool is_whole_bmp(const Bytes& bytes) {
  std::uint32_t size = 0;
  std::memcpy(&size, &bytes[2], std::min(sizeof size, bytes.size() - 2));
  return size <= bytes.size();
}

bool is_whole_netpbm(const Bytes& bytes) {
  std::istringstream header(std::string(as_text(bytes).substr(2, 4096)));
  std::array<int, 3> numbers{};  // The width, the height and the brightest value.
  for (int& number : numbers) {
    while ((header >> std::ws).peek() == '#') header.ignore(4096, '\n');
    header >> number;
  }
  return header && numbers[2] == 255 &&
         (std::ssize(bytes) - 3 - header.tellg()) / (bytes[1] == '6' ? 3 : 1) >= Index{numbers[0]} * numbers[1];
}

/// The other decoders notice it themselves.
bool is_left_to_decoder(const Bytes&) { return true; }

/// Whether any value but an alpha channel's is above zero.
template <class T>
bool has_light(std::span<T> values, int channels) {
  for (int c = 0; const T value : values) {
    c = c % channels + 1;
    if (value > 0 && (c < channels || channels % 2 == 1)) return true;
  }
  return false;
}

/// Whether a 16-bit image has something in it although its `high_bytes` are all zero.
bool loses_everything(const Bytes& file, std::span<const stbi_uc> high_bytes, int channels) {
  if (has_light(high_bytes, channels)) return false;
  int ignored = 0;
  const std::unique_ptr<stbi_us, decltype(&stbi_image_free)> wide(
      stbi_load_16_from_memory(file.data(), static_cast<int>(file.size()), &ignored, &ignored, &ignored, channels),
      stbi_image_free);
  return wide && has_light(std::span(wide.get(), high_bytes.size()), channels);
}

/// `channels` counts the alpha channel, if there is one.
Image opaque(const stbi_uc* pixels, ImageSize size, Index channels) {
  const Index count = size.width * size.height;
  if (channels % 2 == 1) return {size, channels, {pixels, pixels + count * channels}};
  Image image{size, channels - 1, Bytes(count * (channels - 1))};
  for (auto next = image.pixels.begin(); next != image.pixels.end(); pixels += channels) {
    const int alpha = pixels[channels - 1];
    for (Index c = 0; c < image.channels; ++c)
      *next++ = static_cast<std::uint8_t>((pixels[c] * alpha + 255 * (255 - alpha) + 127) / 255);
  }
  return image;
}

[[noreturn]] void refuse_damaged(const fs::path& path, std::string_view format, std::string_view cause) {
  throw InputError("{}: this {} image is damaged, or of a rare kind ({})", path.string(), format, cause);
}

Image decode_with_stb(const Bytes& bytes, const fs::path& path, std::string_view format) {
  // Apple's tools write PNG files whose colours are swapped and multiplied by alpha.
  [[maybe_unused]] static const bool once =
      (stbi_convert_iphone_png_to_rgb(1), stbi_set_unpremultiply_on_load(1), true);
  const auto length = static_cast<int>(bytes.size());
  int width = 0;
  int height = 0;
  int channels = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(bytes.data(), length, &width, &height, &channels, 0), stbi_image_free);
  if (!pixels || width < 1 || height < 1) refuse_damaged(path, format, pixels ? "no pixels" : stbi_failure_reason());
  if (stbi_is_16_bit_from_memory(bytes.data(), length) != 0 &&
      loses_everything(bytes, {pixels.get(), std::size_t{1} * width * height * channels}, channels)) {
    throw InputError("{}: it uses only the lowest 8 of its 16 bits, and would be read as black; save it with 8 bits",
                     path.string());
  }
  return opaque(pixels.get(), {width, height}, channels);
}

/// Cameras write files that stb refuses or misreads: with stray bytes, or as video frames without Huffman tables.
Image decode_jpeg(const Bytes& bytes, const fs::path& path, std::string_view format) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    const std::string_view cause = tjGetErrorStr2(decoder.get());
    const bool loses_pixels = cause.starts_with("Corrupt") && cause.find("extraneous") == std::string_view::npos;
    if (loses_pixels || tjGetErrorCode(decoder.get()) != TJERR_WARNING) refuse_damaged(path, format, cause);
  };
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), bytes.data(), bytes.size(), &width, &height, &sampling, &colours));
  if (width < 1 || height < 1) refuse_damaged(path, format, "no pixels");
  check_pixel_count({width, height}, path);
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  const TJPF layout = has_inks ? TJPF_CMYK : colours == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  const Index count = Index{width} * height;
  Image image{{width, height}, layout == TJPF_GRAY ? 1 : 3, Bytes(count * tjPixelSize[layout])};
  Bytes& pixels = image.pixels;
  check(tjDecompress2(decoder.get(), bytes.data(), bytes.size(), pixels.data(), width, 0, height, layout,
                      TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
  for (Index i = 0; has_inks && i < 3 * count; ++i)  // Inks are stored inverted.
    pixels[i] = static_cast<std::uint8_t>((pixels[i + i / 3] * pixels[i / 3 * 4 + 3] + 127) / 255);
  pixels.resize(count * image.channels);
  return image;
}

Image decode_webp(const Bytes& bytes, const fs::path& path, std::string_view format) {
  int width = 0;
  int height = 0;
  WebPGetInfo(bytes.data(), bytes.size(), &width, &height);  // If it fails, so does the decoding.
  check_pixel_count({width, height}, path);
  const std::unique_ptr<std::uint8_t, decltype(&WebPFree)> pixels(
      WebPDecodeRGBA(bytes.data(), bytes.size(), &width, &height), WebPFree);
  if (!pixels) refuse_damaged(path, format, "cut short, or animated");
  return opaque(pixels.get(), {width, height}, 4);
}

/// The container says how to turn the image, and the library does so.
Image decode_heif(const Bytes& bytes, const fs::path& path, std::string_view format) {
  const auto check = [&](const heif_error& error) {
    if (error.code != heif_error_Ok) refuse_damaged(path, format, error.message);
  };
  [[maybe_unused]] static const heif_error started = heif_init(nullptr);
  const std::unique_ptr<heif_context, decltype(&heif_context_free)> context(heif_context_alloc(), heif_context_free);
  check(heif_context_read_from_memory_without_copy(context.get(), bytes.data(), bytes.size(), nullptr));
  heif_image_handle* handle = nullptr;
  check(heif_context_get_primary_image_handle(context.get(), &handle));
  const std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)> own_handle(handle,
                                                                                            heif_image_handle_release);
  check_pixel_count({heif_image_handle_get_width(handle), heif_image_handle_get_height(handle)}, path);
  heif_image* decoded = nullptr;
  check(heif_decode_image(handle, &decoded, heif_colorspace_RGB, heif_chroma_interleaved_RGBA, nullptr));
  const std::unique_ptr<heif_image, decltype(&heif_image_release)> own_image(decoded, heif_image_release);

  constexpr heif_channel kAll = heif_channel_interleaved;
  int pitch = 0;
  const std::uint8_t* rows = heif_image_get_plane_readonly(decoded, kAll, &pitch);
  Image image{{heif_image_get_width(decoded, kAll), heif_image_get_height(decoded, kAll)}, 3};
  for (Index y = 0; y < image.size.height; ++y) {
    const Bytes row = opaque(rows + y * pitch, {image.size.width, 1}, 4).pixels;
    image.pixels.insert(image.pixels.end(), row.begin(), row.end());
  }
  return image;
}

struct Format {
  std::string_view name;
  std::size_t offset;
  std::string_view signature;
  bool (*is_whole)(const Bytes&) = nullptr;  // Null for a format that is not decoded.
  Image (*decode)(const Bytes&, const fs::path&, std::string_view format) = decode_with_stb;
};

constexpr Format kFormats[] = {{"JPEG", 0, "\xff\xd8\xff", is_whole_jpeg, decode_jpeg},
                               {"PNG", 0, "\x89PNG", is_whole_png},
                               {"GIF", 0, "GIF8", is_whole_gif},
                               {"BMP", 0, "BM", is_whole_bmp},
                               {"8-bit PGM", 0, "P5", is_whole_netpbm},
                               {"8-bit PPM", 0, "P6", is_whole_netpbm},
                               {"WebP", 8, "WEBP", is_left_to_decoder, decode_webp},
                               {"HEIC", 4, "ftyphei", is_left_to_decoder, decode_heif},
                               {"HEIC", 4, "ftypmif1", is_left_to_decoder, decode_heif},
                               {"AVIF", 4, "ftypavif", is_left_to_decoder, decode_heif},
                               {"TIFF", 0, "II*\0"sv},
                               {"TIFF", 0, "MM\0*"sv}};

const Format* format_of(std::string_view bytes) {
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& f) {
    return bytes.size() > f.offset + 2 && bytes.substr(f.offset).starts_with(f.signature);
  });
  return found == std::end(kFormats) ? nullptr : found;
}

}  // namespace

Image read_image(const fs::path& path) {
  const Bytes bytes = read_file(path, kLargestImageFile);
  const Format* format = format_of(as_text(bytes));
  if (!format) {
    throw InputError("{}: it is {}", path.string(),
                     bytes.empty() ? "empty" : "not a JPEG, PNG, WebP, HEIC, AVIF, BMP, GIF, PGM or PPM image");
  }
  if (!format->is_whole)
    throw InputError("{}: it is a {} image; convert it to JPEG or PNG", path.string(), format->name);
  if (int width = 0, height = 0;
      stbi_info_from_memory(bytes.data(), static_cast<int>(bytes.size()), &width, &height, nullptr) != 0)
    check_pixel_count({width, std::abs(Index{height})}, path);
  if (!format->is_whole(bytes))
    throw InputError("{}: it is not a whole {} image; was it cut short{}?", path.string(), format->name,
                     format->is_whole == is_whole_netpbm ? ", or is its brightest value not 255" : "");
  Image image = format->decode(bytes, path, format->name);
  turn_upright(image.pixels, image.size, orientation_of(bytes));
  return image;
}

void check_pixel_count(ImageSize size, const fs::path& path) {
  if (size.width * size.height <= kMostImagePixels) return;
  throw InputError("{}: at {}x{} it is past the limit of {} pixels", path.string(), size.width, size.height,
                   kMostImagePixels);
}

bool has_image_extension(std::string_view name) {
  return has_extension(name, "jpg jpeg png bmp gif pgm ppm webp heic heif avif tif tiff");
}

Paths images_below(const fs::path& folder) {
  Paths files = files_below(folder);
  std::erase_if(files, [](const fs::path& file) { return !looks_like_image(file); });
  return files;
}

bool looks_like_image(const fs::path& path) {
  if (has_image_extension(path.native())) return true;
  if (has_extension(path.native(), "txt xml json")) return false;  // Labels, of which there may be very many.
  std::array<char, 16> start{};
  if (!fs::is_regular_file(path) || !std::ifstream(path, std::ios::binary).read(start.data(), start.size()))
    return false;
  const Format* format = format_of({start.data(), start.size()});
  return format && format->signature.size() > 2;  // Text may well start with "BM".
}

}  // namespace shohin
