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

void Preprocessing::fit(const Image& image, std::span<std::uint8_t> out) const {
  Resizer(size, channels, image.size.width).resize(frame_of(image), out);
}

ImageBatch::ImageBatch(const Preprocessing& p, Index batch, Index held)
    : pixels(input("pixels", {held > 0 ? held : batch, p.size.height, p.size.width, p.channels}, DataType::uint8)),
      settings(input("warp settings", {batch, kWarpSettings})),
      picks(held > 0 ? input("picks", {batch}) : Tensor()),
      images(warp(pixels, settings, p.normalisation, picks)) {}

}  // namespace shohin
