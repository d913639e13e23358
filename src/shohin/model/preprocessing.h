// How an image becomes a network's input. It is saved with the model, so training and prediction agree.
#pragma once

#include <span>

#include "shohin/model/image.h"
#include "shohin/ops/warp.h"

namespace shohin {

inline constexpr Index kLargestInputSide = 8192;

struct Preprocessing {
  ImageSize size;
  Index channels = 3;
  Normalisation normalisation;
  bool letterbox = false;  // Keeps an image's proportions, and centres it on grey. Otherwise it is stretched.

  Index image_bytes() const { return size.width * size.height * channels; }

  /// Throws an InputError unless the fields make sense together.
  void check() const;

  Placement place(ImageSize image) const;
  /// Brings the whole image to its place, and converts between grey and colour, as a Resizer does.
  /// `out` has `image_bytes()` bytes.
  void fit(const Image&, std::span<std::uint8_t> out) const;
};

/// The inputs of a plan that takes a batch of fitted images, and the network input that they become.
struct ImageBatch {
  Tensor pixels, settings, picks, scenes, images;

  /// If `held` is positive, `pixels` has that many images, from which `picks` chooses each batch. Else it is absent.
  ImageBatch(const Preprocessing&, Index batch, Index held = 0, bool with_scenes = false);
};

/// For WarpSettings and SceneSettings.
template <class Settings>
std::span<const float> as_floats(const std::vector<Settings>& settings) {
  return {reinterpret_cast<const float*>(settings.data()), settings.size() * sizeof(Settings) / sizeof(float)};
}

}  // namespace shohin
