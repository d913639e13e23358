// Deals out shuffled, augmented training batches.
#pragma once

#include "shohin/datasets/augmentation.h"
#include "shohin/datasets/image_cache.h"

namespace shohin {

/// Every batch is full. The images that an epoch has left over differ from one epoch to the next.
class Batcher {
 public:
  /// Throws an InputError if there are fewer images than `batch`. They must outlive the batcher.
  Batcher(const ImageCache& images, Index batch, const Augmentation& augmentation = {}, std::uint64_t seed = 0);

  Index steps_per_epoch() const { return images_.size() / batch_size_; }

  /// Depends only on the seed and the step. It is valid until the next call.
  const Batch& at(Index step, bool with_bytes = true);

 private:
  std::span<const Index> images_of(Index step) const;

  const ImageCache& images_;
  Index batch_size_;
  Augmentation augmentation_;
  std::uint64_t seed_;
  Index epoch_ = -1;
  std::vector<Index> order_;
  Batch batch_;
};

}  // namespace shohin
