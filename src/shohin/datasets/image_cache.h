// Samples decoded and fitted to a network's input once, and kept in memory as bytes.
#pragma once

#include "shohin/core/host.h"
#include "shohin/datasets/dataset.h"
#include "shohin/model/preprocessing.h"

namespace shohin {

class ImageCache {
 public:
  /// Uses only the size and channels of `preprocessing`. Throws an InputError that lists the files that cannot be read.
  ImageCache(std::span<const Sample>, const Preprocessing& preprocessing, int threads = available_cores());

  Index size() const { return std::ssize(labels_); }
  ImageSize image_size() const { return image_size_; }
  const std::vector<Index>& labels() const { return labels_; }
  std::span<const std::uint8_t> pixels() const { return pixels_; }
  std::span<const std::uint8_t> image(Index i) const { return pixels().subspan(i * image_bytes_, image_bytes_); }

  /// Each channel's mean and standard deviation, on a scale of 0 to 1.
  Normalisation statistics() const;

 private:
  ImageSize image_size_;
  Index image_bytes_, channels_;
  std::vector<std::uint8_t> pixels_;
  std::vector<Index> labels_;
};

/// What is typical of some samples' images.
struct ImageSurvey {
  ImageSize size;  // The median width and height.
  Index channels;  // 1 only for archives of grey images: among files, any may be in colour.
};

/// Decodes a few of the samples, of which there must be at least one.
ImageSurvey survey(const Samples&, int threads);

}  // namespace shohin
