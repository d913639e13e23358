#include "shohin/datasets/batcher.h"

#include <numeric>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/datasets/scene.h"

namespace shohin {

BatchForm BatchForm::of(const ImageCache& images, Index batch, const Augmentation& augmentation) {
  return {batch, std::max<Index>(1, images.most_boxes() * (augmentation.mosaic ? 4 : 1)), augmentation.needs_scenes()};
}

Batcher::Batcher(const ImageCache& images, Index batch, const Augmentation& augmentation, std::uint64_t seed,
                 BatchPart part)
    : images_(images),
      batch_size_(batch),
      augmentation_(augmentation),
      seed_(seed),
      part_(part),
      order_(images.size()) {
  if (batch < 1 || batch * part.count > images.size())
    throw InputError("the batch must be 1 to the {} training images, not {}", images.size(), batch * part.count);
}

std::span<const Index> Batcher::images_of(Index step) const {
  return std::span(order_).subspan((step % steps_per_epoch() * part_.count + part_.index) * batch_size_, batch_size_);
}

const Batch& Batcher::at(Index step, bool with_bytes) {
  constexpr Index kStepsAhead = 4;  // For which the disk works while the network does.
  const Index epoch = step / steps_per_epoch();
  const bool starts_epoch = std::exchange(epoch_, epoch) != epoch;
  if (starts_epoch) {
    std::iota(order_.begin(), order_.end(), 0);
    Random(seed_, "order " + std::to_string(epoch)).shuffle(order_);
  }
  const Index last = std::min(step + kStepsAhead, (epoch + 1) * steps_per_epoch() - 1);
  for (Index later = starts_epoch ? step : step + kStepsAhead; later <= last; ++later) {
    for (const Index image : images_of(later)) images_.store().prefetch(image);
  }

  images_.gather(images_of(step), batch_, with_bytes);
  Random random(seed_, "augmentation " + std::to_string(step * part_.count + part_.index));
  batch_.settings.resize(batch_size_);
  for (WarpSettings& settings : batch_.settings) settings = augmentation_.draw(random, images_.image_size());
  batch_.scenes.assign(augmentation_.needs_scenes() ? batch_size_ : 0, {});
  for (Index n = 0; n < std::ssize(batch_.scenes); ++n) {
    draw_colours(batch_.scenes[n], static_cast<float>(augmentation_.colour) / 100, images_.channels(), random);
    if (has_mosaics_ && !batch_.places.empty()) draw_mosaic(batch_, n, images_.image_size(), random);
  }
  warp_boxes(batch_, images_.image_size());
  return batch_;
}

}  // namespace shohin
