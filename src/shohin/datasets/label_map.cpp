#include "shohin/datasets/label_map.h"

#include "shohin/datasets/image_file.h"

namespace shohin {

LabelMap read_label_map(const LabelFile& file) {
  const PixelCoding& coding = *file.coding;
  const Image image = read_image(file.path);
  if (image.channels < coding.channels) throw InputError("{}: it has too few channels", file.path);
  LabelMap map{image.size, coding.channels};
  for (std::size_t at = 0; at < image.pixels.size(); at += image.channels) {
    for (Index c = 0; c < coding.channels; ++c) {
      const std::uint8_t value = image.pixels[at + c];
      if (coding.classes.empty()) {
        map.values.push_back(value == coding.invalid ? kUnknown : static_cast<float>(value));
      } else if (coding.classes.contains(value)) {
        map.values.push_back(coding.classes.at(value));
      } else {
        throw InputError("{}: the value {} stands for no class", file.path, value);
      }
    }
  }
  return map;
}

}  // namespace shohin
