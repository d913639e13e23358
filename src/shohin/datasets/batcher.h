// Deals out shuffled, augmented training batches.
#pragma once

#include "shohin/datasets/augmentation.h"
#include "shohin/datasets/image_cache.h"

namespace shohin {

/// The sizes that a plan needs to take a batcher's batches.
struct BatchForm {
  Index images;
  Index boxes = 1;  // The most in an image.
  bool has_scenes = false;

  static BatchForm of(const ImageCache&, Index batch, const Augmentation&);
};

/// One of several batchers that deal out each step's images between them.
struct BatchPart {
  Index index = 0, count = 1;
};

/// Every batch is full. The images that an epoch has left over differ from one epoch to the next.
class Batcher {
 public:
  /// Throws an InputError if there are fewer images than `batch`. They must outlive the batcher.
  Batcher(const ImageCache& images, Index batch, const Augmentation& augmentation = {}, std::uint64_t seed = 0,
          BatchPart = {});

  Index steps_per_epoch() const { return images_.size() / (batch_size_ * part_.count); }

  BatchForm form() const { return BatchForm::of(images_, batch_size_, augmentation_); }
  /// A detector's last steps are better spent on images like those that it will meet.
  void end_mosaics() { has_mosaics_ = false; }

  /// Depends only on that, the seed and the step. It is valid until the next call.
  const Batch& at(Index step, bool with_bytes = true);

 private:
  std::span<const Index> images_of(Index step) const;

  const ImageCache& images_;
  Index batch_size_;
  Augmentation augmentation_;
  std::uint64_t seed_;
  BatchPart part_;
  bool has_mosaics_ = augmentation_.mosaic;
  Index epoch_ = -1;
  std::vector<Index> order_;
  Batch batch_;
};

}  // namespace shohin
