#include "shohin/model/predictor.h"

#include <algorithm>
#include <bit>

namespace shohin {
namespace {

/// A power of two fills the lanes. Larger batches than these only push activations out of the cache.
Index batch_for(const Preprocessing& p, Index images) {
  const Index most = std::clamp<Index>((1 << 16) / (p.size.width * p.size.height), 16, 128);
  const Index affordable = std::max<Index>(1, (1 << 22) / (p.size.width * p.size.height));
  return static_cast<Index>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<Index>(images, 1, std::min(most, affordable)))));
}

Tensors probabilities_of(const Model& model, const Tensor& images) {
  model.require_classes();
  return decode(model.tasks, model.network({images}));
}

}  // namespace

Predictor::Predictor(const Model& model, DevicePtr device, Index images)
    : image_bytes_(model.preprocessing.image_bytes()),
      batch_(batch_for(model.preprocessing, images)),
      inputs_(model.preprocessing, batch_),
      probabilities_(probabilities_of(model, inputs_.images)),
      plan_(compile(std::move(device), probabilities_)) {
  plan_.set(inputs_.settings, as_floats(std::vector<WarpSettings>(batch_)));
}

std::vector<std::vector<Classification>> Predictor::predict(std::span<const std::uint8_t> pixels) {
  std::vector<std::vector<Classification>> results(probabilities_.size());
  std::vector<std::uint8_t> batch(batch_ * image_bytes_);
  while (!pixels.empty()) {
    const std::size_t bytes = std::min(pixels.size(), batch.size());
    std::ranges::copy(pixels.first(bytes), batch.begin());
    pixels = pixels.subspan(bytes);
    plan_.set(inputs_.pixels, batch);
    plan_.run();
    for (std::size_t task = 0; task < results.size(); ++task) {
      const std::vector<float> all = plan_.get(probabilities_[task]);
      const Index classes = probabilities_[task].size(1);
      for (Index i = 0; i < static_cast<Index>(bytes) / image_bytes_; ++i) {
        results[task].push_back(classify(std::span(all).subspan(i * classes, classes)));
      }
    }
  }
  return results;
}

}  // namespace shohin
