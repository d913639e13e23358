#include "shohin/datasets/batcher.h"

#include <numeric>

#include "shohin/core/error.h"

namespace shohin {

Batcher::Batcher(const ImageCache& images, Index batch, const Augmentation& augmentation, std::uint64_t seed)
    : images_(images), batch_size_(batch), augmentation_(augmentation), seed_(seed), order_(images.size()) {
  if (batch < 1 || batch > images.size())
    throw InputError("the batch must be 1 to the {} training images, not {}", images.size(), batch);
}

const Batch& Batcher::at(Index step) {
  if (const Index epoch = step / steps_per_epoch(); epoch != epoch_) {
    epoch_ = epoch;
    std::iota(order_.begin(), order_.end(), 0);
    Random(seed_, "order " + std::to_string(epoch)).shuffle(order_);
  }
  Random random(seed_, "augmentation " + std::to_string(step));
  batch_.pixels.clear();
  batch_.settings.clear();
  batch_.labels.clear();
  for (const Index i : std::span(order_).subspan(step % steps_per_epoch() * batch_size_, batch_size_)) {
    const auto image = images_.image(i);
    batch_.pixels.insert(batch_.pixels.end(), image.begin(), image.end());
    batch_.settings.push_back(augmentation_.draw(random, images_.image_size()));
    batch_.labels.push_back(static_cast<float>(images_.labels()[i]));
  }
  return batch_;
}

}  // namespace shohin
