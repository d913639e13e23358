#include "shohin/datasets/label_map.h"

#include <png.h>

#include <cstring>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/orientation.h"

namespace shohin {
namespace {

/// The other decoder turns a palette into colours, and stretches 1, 2 or 4 bits to 8.
class PngDecoder {
 public:
  PngDecoder(const std::string& path, std::span<const std::uint8_t> bytes) : path_(path), rest_(bytes) {
    if (!info_) throw std::bad_alloc();
    png_set_read_fn(png_, this, give_bytes);
  }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  RawMap decode() {
    guarded([&] {
      png_read_info(png_, info_);
      png_set_packing(png_);
      png_set_strip_alpha(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    RawMap map{{png_get_image_width(png_, info_), png_get_image_height(png_, info_)}, png_get_channels(png_, info_)};
    check_pixel_count(map.size, path_);
    const std::size_t pitch = png_get_rowbytes(png_, info_);
    Bytes bytes(pitch * map.size.height);
    std::vector<png_bytep> rows;
    for (std::size_t at = 0; at < bytes.size(); at += pitch) rows.push_back(&bytes[at]);
    guarded([&] { png_read_image(png_, rows.data()); });
    if (png_get_bit_depth(png_, info_) < 16) {
      map.values.assign(bytes.begin(), bytes.end());
    } else {
      for (std::size_t at = 0; at < bytes.size(); at += 2) map.values.push_back(bytes[at] << 8 | bytes[at + 1]);
    }
    return map;
  }

 private:
  /// The library reports an error by a long jump, so `calls` must own nothing.
  template <class Calls>
  void guarded(Calls calls) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(png_)) != 0) throw InputError("{}: this PNG image is damaged, or was cut short", path_);
    calls();
  }

  static void give_bytes(png_structp png, png_bytep out, std::size_t count) {
    auto& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_longjmp(png, 1);
    std::memcpy(out, rest.data(), count);
    rest = rest.subspan(count);
  }

  const std::string& path_;
  std::span<const std::uint8_t> rest_;
  png_structp png_ = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp png, const char*) { png_longjmp(png, 1); },
      [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
};

RawMap raw_map_of(const Image& image) {
  return {image.size, image.channels, {image.pixels.begin(), image.pixels.end()}};
}

}  // namespace

std::uint32_t RawMap::code(Index pixel) const {
  const std::uint16_t* value = &values[pixel * channels];
  if (channels == 1 || (value[0] == value[1] && value[1] == value[2])) return value[0];
  return kColour | value[0] << 16 | value[1] << 8 | value[2];
}

RawMap read_raw_map(const std::string& path) {
  const Bytes bytes = read_file(path, kLargestImageFile);
  if (!as_text(bytes).starts_with("\x89PNG")) return raw_map_of(read_image(path));
  RawMap map = PngDecoder(path, bytes).decode();
  turn_upright(map.values, map.size, orientation_of(bytes));
  return map;
}

LabelMap read_label_map(const DenseLabel& label) {
  const PixelCoding& coding = *label.coding;
  const RawMap raw = label.path.empty() ? raw_map_of(label.image) : read_raw_map(label.path);
  if (raw.channels < coding.channels)
    throw InputError("{}: it is grey, and the task's other files are not", label.path);
  LabelMap map{raw.size, coding.channels};
  map.values.reserve(raw.pixels() * map.channels);
  auto last = coding.classes.begin();
  for (Index pixel = 0; pixel < raw.pixels(); ++pixel) {
    if (coding.classes.empty()) {
      for (const std::uint16_t value : std::span(&raw.values[pixel * raw.channels], map.channels))
        map.values.push_back(value == coding.invalid ? kUnknown : static_cast<float>(value));
      continue;
    }
    if (const std::uint32_t code = raw.code(pixel); code != last->first) last = coding.classes.find(code);
    if (last == coding.classes.end())
      throw InputError("{}: the value {} stands for no class", label.path, raw.code(pixel));
    map.values.push_back(last->second);
  }
  return map;
}

}  // namespace shohin
