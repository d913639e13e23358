#include "shohin/datasets/sample.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "shohin/core/random.h"
#include "shohin/datasets/image_file.h"

namespace shohin {
namespace {

/// The time of the last change of status also moves when a tool puts the old time of modification back.
std::string stamp(const std::string& path, const Image& image) {
  if (path.empty()) return fmt::format("{}x{} {};", image.size.width, image.size.height, digest(image.pixels));
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return path;
  return fmt::format("{} {} {} {}.{} {}.{};", file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                     file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

}  // namespace

Image image_of(const Sample& sample) { return sample.file.empty() ? sample.image : read_image(sample.file); }

std::uint64_t content_digest(const Sample& sample) {
  return sample.file.empty() ? digest(sample.image.pixels) : digest(read_file(sample.file, kLargestImageFile));
}

std::string_view source_name(const Sample& sample) {
  const std::string_view name = std::string_view(sample.file).substr(sample.file.rfind('/') + 1);
  const std::size_t mark = name.rfind(".rf.");
  return mark == std::string_view::npos ? "" : name.substr(0, mark);
}

std::uint64_t fingerprint(const Sample& sample) {
  std::string text = stamp(sample.file, sample.image);
  for (const DenseLabel& map : sample.maps) {
    text += '|';
    if (map.is_missing()) continue;
    const auto& [classes, channels, invalid] = *map.coding;
    text += fmt::format("{}{} {}", stamp(map.path, map.image), channels, invalid ? int{*invalid} : -1);
    for (const auto& [value, label] : classes) text += fmt::format(" {}:{}", value, label);
  }
  return digest(text);
}

}  // namespace shohin
