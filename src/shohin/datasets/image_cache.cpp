#include "shohin/datasets/image_cache.h"

#include <algorithm>
#include <cmath>
#include <cstring>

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

/// From fractions to pixels.
std::vector<Box> placed(std::vector<Box> boxes, const Placement& p) {
  const auto real = [](Index i) { return static_cast<float>(i); };
  for (Box& box : boxes) box = moved(box, real(p.size.width), real(p.size.height), real(p.left), real(p.top));
  return boxes;
}

}  // namespace

ImageCache::ImageCache(std::span<const Sample> samples, const Preprocessing& preprocessing,
                       const std::vector<Task>& tasks, const CacheOptions& options)
    : preprocessing_(preprocessing), size_(std::ssize(samples)) {
  std::size_t record_bytes = preprocessing.image_bytes() + (preprocessing.letterbox ? sizeof(ImageSize) : 0);
  if (std::ranges::any_of(tasks, &Task::has_boxes)) {
    auto boxes = std::make_shared<std::vector<std::vector<Box>>>();
    for (const Sample& sample : samples) boxes->push_back(sample.boxes);
    boxes_ = std::move(boxes);
  }
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    const Index plane_bytes = tasks[t].is_dense() ? image_size().width * image_size().height * code_bytes(tasks[t]) : 0;
    Column& column = columns_.emplace_back(tasks[t], record_bytes, plane_bytes);
    for (const Sample& sample : samples)
      column.values.push_back(t < sample.labels.size() ? sample.labels[t] : kUnknown);
    record_bytes += tasks[t].channels * plane_bytes;
  }
  const RecordStore::Contents contents{size_, record_bytes, [&](Index i, auto record) { fit(samples[i], record); },
                                       [&] { return key_of(samples); }};
  store_ = std::make_shared<RecordStore>(contents, options);
}

ImageCache ImageCache::with_tasks(const std::vector<Task>& tasks) const {
  ImageCache result = *this;
  result.columns_.clear();
  for (const Task& task : tasks) {
    const auto column = std::ranges::find(columns_, task.name, [](const Column& c) { return c.task.name; });
    if (column == columns_.end()) throw InputError("the images have no labels for '{}'", task.name);
    result.columns_.push_back(*column);
  }
  return result;
}

std::uint64_t ImageCache::key_of(std::span<const Sample> samples) const {
  std::string text =
      fmt::format("{} {}x{}x{}", kRecordVersion, image_size().width, image_size().height, preprocessing_.channels);
  if (preprocessing_.letterbox) text += " letterbox";
  for (const Column& c : columns_) text += fmt::format(" {}:{}x{}", c.task.kind_name(), c.task.channels, c.plane_bytes);
  for (const Sample& sample : samples) text += fmt::format(" {:x}", fingerprint(sample));
  return shohin::digest(text);
}

void ImageCache::fit(const Sample& sample, std::span<std::uint8_t> record) const {
  const auto pixels = record.first(preprocessing_.image_bytes());
  const Image decoded = sample.file.empty() ? Image() : read_image(sample.file);
  const Image& image = sample.file.empty() ? sample.image : decoded;
  preprocessing_.fit(image, pixels);
  if (preprocessing_.letterbox) std::memcpy(&record[pixels.size()], &image.size, sizeof image.size);
  for (std::size_t t = 0; t < std::min(columns_.size(), sample.maps.size()); ++t) {
    const Column& column = columns_[t];
    if (!column.task.is_dense() || sample.maps[t].is_missing()) continue;
    fit_labels(read_label_map(sample.maps[t]), column.task, image_size(), record.subspan(column.offset));
  }
}

std::uint64_t ImageCache::digest() const {
  std::string text = std::to_string(store_->digest());
  for (const Column& column : columns_)
    text.append(reinterpret_cast<const char*>(column.values.data()), column.values.size() * sizeof(float));
  for (Index i = 0; boxes_ && i < size_; ++i) {
    for (const Box& b : (*boxes_)[i])
      text += fmt::format(" {} {} {} {} {} {}", i, b.left, b.top, b.right, b.bottom, b.label);
  }
  return shohin::digest(text);
}

void ImageCache::gather(std::span<const Index> images, Batch& batch, bool with_bytes) const {
  batch.picks.assign(images.begin(), images.end());
  const auto gather_part = [&](std::size_t offset, std::size_t bytes, Bytes& all) {
    if (!with_bytes) return all.clear();
    all.resize(images.size() * bytes);
    for (std::size_t i = 0; i < images.size(); ++i)
      store_->read(images[i], offset, std::span(all).subspan(i * bytes, bytes));
  };
  gather_part(0, preprocessing_.image_bytes(), batch.pixels);
  batch.places.clear();
  batch.boxes.clear();
  for (const Index image : boxes_ ? images : std::span<const Index>()) {
    batch.places.push_back(place(image));
    batch.boxes.push_back(fitted_boxes(image));
  }
  batch.tasks.resize(columns_.size());
  for (std::size_t t = 0; const Column& column : columns_) {
    auto& [values, planes] = batch.tasks[t++];
    values.clear();
    for (const Index image : images) values.push_back(column.values[image]);
    planes.resize(column.task.is_dense() ? column.task.channels : 0);
    for (std::size_t c = 0; c < planes.size(); ++c)
      gather_part(column.offset + c * column.plane_bytes, column.plane_bytes, planes[c]);
  }
}

Image ImageCache::image(Index i) const {
  Image image{image_size(), preprocessing_.channels, Bytes(preprocessing_.image_bytes())};
  store_->read(i, 0, image.pixels);
  return image;
}

std::vector<float> ImageCache::labels(Index image, std::size_t task) const {
  const Column& column = columns_[task];
  if (!column.task.is_dense()) return {column.values[image]};
  Bytes planes(column.task.channels * column.plane_bytes);
  store_->read(image, column.offset, planes);
  return labels_in(planes, column.task);
}

ImageSize ImageCache::original_size(Index image) const {
  ImageSize size = image_size();
  if (preprocessing_.letterbox)
    store_->read(image, preprocessing_.image_bytes(), {reinterpret_cast<std::uint8_t*>(&size), sizeof size});
  return size;
}

std::vector<Box> ImageCache::boxes(Index image) const {
  return placed((*boxes_)[image], {.size = original_size(image)});
}

std::vector<Box> ImageCache::fitted_boxes(Index image) const { return placed((*boxes_)[image], place(image)); }

Index ImageCache::most_boxes() const {
  return boxes_ && size_ > 0 ? std::ssize(*std::ranges::max_element(*boxes_, {}, std::ranges::size)) : 0;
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
  const Index step = columns_[task].task.is_dense() ? sampling_step() : 1;
  for (Index i = 0, labelled = 0; i < size_; ++i) {
    if (!is_known(columns_[task].values[i]) || labelled++ % step != 0) continue;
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
