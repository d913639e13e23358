#include "shohin/datasets/image_cache.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/image_file.h"

namespace shohin {

ImageCache::ImageCache(std::span<const Sample> samples, const Preprocessing& preprocessing, int threads)
    : image_size_(preprocessing.size), image_bytes_(preprocessing.image_bytes()), channels_(preprocessing.channels) {
  const std::size_t bytes = samples.size() * image_bytes_;
  if (bytes > available_memory()) {
    throw InputError(
        "{} images at {}x{} need {} MB of memory, and {} MB is available; use a smaller --size, or --limit",
        samples.size(), preprocessing.size.width, preprocessing.size.height, bytes >> 20, available_memory() >> 20);
  }
  pixels_.resize(bytes);
  for (const Sample& sample : samples)
    labels_.push_back(sample.labels.empty() ? 0 : static_cast<Index>(sample.labels[0]));
  for_each_sample(size(), threads, [&](Index i) {
    const auto out = std::span(pixels_).subspan(i * image_bytes_, image_bytes_);
    samples[i].file.empty() ? preprocessing.fit(samples[i].image, out)
                            : preprocessing.fit(read_image(samples[i].file), out);
  });
}

Normalisation ImageCache::statistics() const {
  constexpr Index kEnoughBytes = 1 << 24;
  const Index step = std::max<Index>(1, std::ssize(pixels_) / kEnoughBytes);
  Normalisation result;
  for (Index c = 0; c < channels_; ++c) {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::uint64_t squares = 0;
    for (Index i = 0; i < size(); i += step) {
      const auto bytes = image(i);
      for (Index at = c; at < image_bytes_; at += channels_, ++count) {
        sum += bytes[at];
        squares += std::uint64_t{bytes[at]} * bytes[at];
      }
    }
    const double mean = static_cast<double>(sum) / static_cast<double>(count);
    const double variance = static_cast<double>(squares) / static_cast<double>(count) - mean * mean;
    result.mean.push_back(static_cast<float>(mean / 255));
    result.std.push_back(
        static_cast<float>(std::sqrt(std::max(variance, 1.0)) / 255));  // A blank channel must not divide by zero.
  }
  return result;
}

ImageSurvey survey(const Samples& samples, int threads) {
  const Index count = std::min<Index>(15, std::ssize(samples));
  const auto size_of = [](const Sample& sample) {
    return sample.file.empty() ? sample.image.size : read_image(sample.file).size;
  };
  std::vector<ImageSize> sizes(count);
  try {
    for_each_sample(count, threads, [&](Index i) { sizes[i] = size_of(samples[i * std::ssize(samples) / count]); });
  } catch (const InputError&) {
    for_each_sample(std::ssize(samples), threads, [&](Index i) { size_of(samples[i]); });  // Names all bad files.
    throw;
  }
  const auto median = [&](Index ImageSize::* side) {
    std::ranges::sort(sizes, {}, side);
    return sizes[count / 2].*side;
  };
  return {{median(&ImageSize::width), median(&ImageSize::height)},
          samples[0].file.empty() ? samples[0].image.channels : 3};
}

}  // namespace shohin
