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

Tensors decoded_outputs(const Model& model, const Tensor& images) {
  model.require_answers();
  return decode(model.tasks, model.network({images}));
}

Answer answer_of(const Task& task, std::span<const float> decoded) {
  if (task.kind == Task::Kind::classification) {
    const auto [label, score] = classify(decoded);
    return {{static_cast<float>(label)}, score};
  }
  require_finite(decoded);
  return {{decoded.begin(), decoded.end()}};
}

}  // namespace

Predictor::Predictor(const Model& model, DevicePtr device, Index images, float threshold)
    : tasks_(model.tasks),
      image_bytes_(model.preprocessing.image_bytes()),
      batch_(batch_for(model.preprocessing, images)),
      inputs_(model.preprocessing, batch_),
      decoded_(decoded_outputs(model, inputs_.images)),
      plan_(compile(std::move(device), decoded_)),
      threshold_(threshold) {
  for (std::size_t t = 0; t < tasks_.size(); ++t) {
    if (tasks_[t].has_boxes()) box_decoders_.try_emplace(t, tasks_[t], model.preprocessing.size, decoded_[t].size(1));
  }
  plan_.set(inputs_.settings, as_floats(std::vector<WarpSettings>(batch_)));
}

std::vector<std::vector<Answer>> Predictor::predict(std::span<const std::uint8_t> pixels) {
  std::vector<std::vector<Answer>> results;
  std::vector<std::uint8_t> batch(batch_ * image_bytes_);
  while (!pixels.empty()) {
    const std::size_t bytes = std::min(pixels.size(), batch.size());
    std::ranges::copy(pixels.first(bytes), batch.begin());
    pixels = pixels.subspan(bytes);
    plan_.set(inputs_.pixels, batch);
    plan_.run();
    const Index first = std::ssize(results);
    results.resize(first + bytes / image_bytes_);
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      const std::vector<float> all = plan_.get(decoded_[task]);
      const Index each = decoded_[task].elements() / batch_;
      for (Index i = 0; first + i < std::ssize(results); ++i) {
        const auto own = std::span(all).subspan(i * each, each);
        Answer& answer =
            results[first + i].emplace_back(tasks_[task].has_boxes() ? Answer() : answer_of(tasks_[task], own));
        if (tasks_[task].has_boxes())
          std::ranges::copy(box_decoders_.at(task).decode(own, threshold_), std::back_inserter(answer.boxes));
      }
    }
  }
  return results;
}

}  // namespace shohin
