#include "shohin/model/preprocessing.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/model/resizer.h"

namespace shohin {

void Preprocessing::check() const {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kLargestInputSide) {
    throw InputError("an input's sides must be 1 to {}, not {}x{}", kLargestInputSide, size.width, size.height);
  }
  if (channels != 1 && channels != 3) throw InputError("an input has 1 or 3 channels, not {}", channels);
  if (std::ssize(normalisation.mean) != channels || std::ssize(normalisation.std) != channels) {
    throw InputError("images of {} channel(s) need one mean and one std each, not {} and {}", channels,
                     normalisation.mean.size(), normalisation.std.size());
  }
  for (Index c = 0; c < channels; ++c) {
    if (!std::isfinite(normalisation.mean[c]) || !std::isfinite(normalisation.std[c]) || normalisation.std[c] <= 0) {
      throw InputError("each mean must be finite, and each std positive");
    }
  }
}

Placement Preprocessing::place(ImageSize image) const {
  ImageSize inner = size;
  const auto share = [](Index side, Index of, Index to) { return std::max<Index>(1, (side * to + of / 2) / of); };
  if (letterbox && image.width * size.height > image.height * size.width) {
    inner.height = share(image.height, image.width, size.width);
  } else if (letterbox) {
    inner.width = share(image.width, image.height, size.height);
  }
  return {(size.width - inner.width) / 2, (size.height - inner.height) / 2, inner};
}

void Preprocessing::fit(const Image& image, std::span<std::uint8_t> out) const {
  Resizer resizer(*this, image.size.width);
  resizer.resize(resizer.checked(frame_of(image)), out, 0, size.height);
}

ImageBatch::ImageBatch(const Preprocessing& p, Index batch, Index held, bool with_scenes)
    : pixels(input("pixels", {held > 0 ? held : batch, p.size.height, p.size.width, p.channels}, DataType::uint8)),
      settings(input("warp settings", {batch, kWarpSettings})),
      picks(held > 0 ? input("picks", {batch}) : Tensor()),
      scenes(with_scenes ? input("scenes", {batch, kSceneSettings}) : Tensor()),
      images(warp(pixels, settings, p.normalisation, picks, scenes)) {}

}  // namespace shohin
