// Samples decoded and fitted to a network's input once, with their labels.
#pragma once

#include "shohin/datasets/record_store.h"
#include "shohin/datasets/sample.h"
#include "shohin/model/preprocessing.h"
#include "shohin/model/task.h"

namespace shohin {

/// Some images, as a plan takes them.
struct Batch {
  struct Labels {
    std::vector<float> values;  // One for each image, or kUnknown.
    std::vector<Bytes> planes;  // Of a dense task: for each channel, the images' planes as in label_planes.h.
  };

  std::vector<float> picks;  // The images' numbers in their cache.
  Bytes pixels;
  std::vector<WarpSettings> settings;
  std::vector<SceneSettings> scenes;  // If the augmentation needs them.
  std::vector<Labels> tasks;
  // For each image, if a task has boxes. Both are in the pixels of the network's input.
  std::vector<Placement> places;
  std::vector<std::vector<Box>> boxes;
};

/// A label's mean and standard deviation.
struct Spread {
  float mean = 0, std = 1;
};

class ImageCache {
 public:
  /// Does not use the normalisation. Keeps the labels of `tasks`, which are the samples' first.
  /// Throws an InputError that lists the files that cannot be read.
  ImageCache(std::span<const Sample>, const Preprocessing& preprocessing, const std::vector<Task>& tasks = {Task()},
             const CacheOptions& = {});

  /// The same images, not copied, with the labels of just these tasks. They are found by name.
  ImageCache with_tasks(const std::vector<Task>&) const;

  Index size() const { return size_; }
  ImageSize image_size() const { return preprocessing_.size; }
  const RecordStore& store() const { return *store_; }
  /// Of the images and the labels as a network gets them, whatever their files' names and times.
  std::uint64_t digest() const;

  /// Fills all of the batch but its settings and scenes. A plan that holds every image needs no bytes: no pixels or
  /// planes.
  void gather(std::span<const Index> images, Batch&, bool with_bytes = true) const;
  Image image(Index) const;
  /// One value, or a dense task's [channel][height][width]. Any may be kUnknown.
  std::vector<float> labels(Index image, std::size_t task) const;

  // These need a letterbox.

  ImageSize original_size(Index image) const;
  Placement place(Index image) const { return preprocessing_.place(original_size(image)); }
  /// In the image's own pixels, and in those of the network's input.
  std::vector<Box> boxes(Index image) const;
  std::vector<Box> fitted_boxes(Index image) const;

  /// In any one image.
  Index most_boxes() const;
  Index channels() const { return preprocessing_.channels; }

  // Both look at an even sample of a large set.

  /// Each channel's mean and standard deviation, on a scale of 0 to 1.
  Normalisation statistics() const;
  /// The deviation is never 0.
  Spread spread(std::size_t task) const;

 private:
  /// One task's labels. A record is the image, a letterbox's original size, and then each dense task's planes.
  struct Column {
    Task task;
    std::size_t offset, plane_bytes;  // In a record.
    std::vector<float> values;        // As in Sample::labels.
  };

  std::uint64_t key_of(std::span<const Sample>) const;
  void fit(const Sample&, std::span<std::uint8_t> record) const;
  Index sampling_step() const;

  Preprocessing preprocessing_;
  Index size_;
  std::vector<Column> columns_;
  std::shared_ptr<const std::vector<std::vector<Box>>> boxes_;  // Null unless a task has them.
  std::shared_ptr<const RecordStore> store_;
};

/// What is typical of some samples' images.
struct ImageSurvey {
  ImageSize size;  // The median width and height.
  Index channels;  // 1 only for archives of grey images: among files, any may be in colour.
};

/// Decodes a few of the samples, of which there must be at least one.
ImageSurvey survey(const Samples&, int threads);

}  // namespace shohin
