#include "shohin/datasets/image_cache.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/core/random.h"
#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/image_file.h"
#include "shohin/datasets/label_planes.h"

namespace shohin {
namespace {

/// Part of every cache's key. It must grow with any change to how files are decoded, fitted or coded.
constexpr int kRecordVersion = 1;

/// Sums about the first value, so that a large mean costs no precision.
class Moments {
 public:
  void add(double value) {
    if (count_++ == 0) origin_ = value;
    sum_ += value - origin_;
    squares_ += (value - origin_) * (value - origin_);
  }

  double mean() const { return origin_ + sum_ / std::max(count_, 1.0); }
  double std() const { return std::sqrt(std::max(0.0, squares_ - sum_ * (mean() - origin_)) / std::max(count_, 1.0)); }

 private:
  double count_ = 0, origin_ = 0, sum_ = 0, squares_ = 0;
};

}  // namespace

ImageCache::ImageCache(std::span<const Sample> samples, const Preprocessing& preprocessing, std::vector<Task> tasks,
                       const CacheOptions& options)
    : preprocessing_(preprocessing),
      tasks_(std::move(tasks)),
      size_(std::ssize(samples)),
      store_(contents(samples), options) {
  for (const Sample& sample : samples) {
    for (std::size_t task = 0; task < tasks_.size(); ++task)
      labels_.push_back(task < sample.labels.size() ? sample.labels[task] : kUnknown);
  }
}

RecordStore::Contents ImageCache::contents(std::span<const Sample> samples) const {
  const auto key = [this, samples] {
    std::string text =
        fmt::format("{} {}x{}x{}", kRecordVersion, image_size().width, image_size().height, preprocessing_.channels);
    for (std::size_t t = 0; t < tasks_.size(); ++t) text += fmt::format(" {}", offset_of(t + 1));
    for (const Sample& sample : samples) text += fmt::format(" {:x}", fingerprint(sample));
    return shohin::digest(text);
  };
  return {size_, offset_of(tasks_.size()), [this, samples](Index i, auto record) { fit(samples[i], record); }, key};
}

void ImageCache::fit(const Sample& sample, std::span<std::uint8_t> record) const {
  const auto pixels = record.first(preprocessing_.image_bytes());
  sample.file.empty() ? preprocessing_.fit(sample.image, pixels) : preprocessing_.fit(read_image(sample.file), pixels);
  for (std::size_t t = 0; t < std::min(tasks_.size(), sample.maps.size()); ++t) {
    if (!tasks_[t].is_dense() || sample.maps[t].path.empty()) continue;
    fit_labels(read_label_map(sample.maps[t]), tasks_[t], image_size(), record.subspan(offset_of(t)));
  }
}

std::size_t ImageCache::plane_bytes(std::size_t task) const {
  return tasks_[task].is_dense() ? image_size().width * image_size().height * code_bytes(tasks_[task]) : 0;
}

std::size_t ImageCache::offset_of(std::size_t task) const {
  std::size_t offset = preprocessing_.image_bytes();
  for (std::size_t before = 0; before < task; ++before) offset += tasks_[before].channels * plane_bytes(before);
  return offset;
}

std::uint64_t ImageCache::digest() const {
  const std::string_view labels(reinterpret_cast<const char*>(labels_.data()), labels_.size() * sizeof(float));
  return store_.digest() ^ shohin::digest(labels);
}

void ImageCache::gather(std::span<const Index> images, Batch& batch) const {
  const auto gather_part = [&](std::size_t offset, std::size_t bytes, Bytes& all) {
    all.resize(images.size() * bytes);
    for (std::size_t i = 0; i < images.size(); ++i)
      store_.read(images[i], offset, std::span(all).subspan(i * bytes, bytes));
  };
  gather_part(0, preprocessing_.image_bytes(), batch.pixels);
  batch.tasks.resize(tasks_.size());
  for (std::size_t t = 0; t < tasks_.size(); ++t) {
    auto& [values, planes] = batch.tasks[t];
    values.clear();
    for (const Index image : images) values.push_back(labels_[image * tasks_.size() + t]);
    planes.resize(tasks_[t].is_dense() ? tasks_[t].channels : 0);
    for (std::size_t c = 0; c < planes.size(); ++c)
      gather_part(offset_of(t) + c * plane_bytes(t), plane_bytes(t), planes[c]);
  }
}

Image ImageCache::image(Index i) const {
  Image image{image_size(), preprocessing_.channels, Bytes(preprocessing_.image_bytes())};
  store_.read(i, 0, image.pixels);
  return image;
}

std::vector<float> ImageCache::labels(Index image, std::size_t task) const {
  if (!tasks_[task].is_dense()) return {labels_[image * tasks_.size() + task]};
  Bytes planes(tasks_[task].channels * plane_bytes(task));
  store_.read(image, offset_of(task), planes);
  return labels_in(planes, tasks_[task]);
}

Index ImageCache::sampling_step() const {
  constexpr Index kEnoughBytes = 1 << 24;
  return std::max<Index>(1, size_ * preprocessing_.image_bytes() / kEnoughBytes);
}

Normalisation ImageCache::statistics() const {
  std::vector<Moments> channels(preprocessing_.channels);
  for (Index i = 0; i < size_; i += sampling_step()) {
    const Bytes pixels = image(i).pixels;
    for (auto byte = pixels.begin(); byte != pixels.end();) {
      for (Moments& channel : channels) channel.add(*byte++);
    }
  }
  Normalisation result;
  for (const Moments& channel : channels) {
    result.mean.push_back(static_cast<float>(channel.mean() / 255));
    result.std.push_back(static_cast<float>(std::max(channel.std(), 1.0) / 255));  // A channel may be blank.
  }
  return result;
}

Spread ImageCache::spread(std::size_t task) const {
  Moments moments;
  // Counting only the images that have a label, so that the sample cannot miss them all.
  const Index step = tasks_[task].is_dense() ? sampling_step() : 1;
  for (Index i = 0, labelled = 0; i < size_; ++i) {
    if (!is_known(labels_[i * tasks_.size() + task]) || labelled++ % step != 0) continue;
    for (const float label : labels(i, task)) {
      if (is_known(label)) moments.add(label);
    }
  }
  return {static_cast<float>(moments.mean()), moments.std() > 0 ? static_cast<float>(moments.std()) : 1};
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
