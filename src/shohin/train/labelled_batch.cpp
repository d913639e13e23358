#include "shohin/train/labelled_batch.h"

#include <numeric>

#include "shohin/datasets/label_planes.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/rearrange.h"

namespace shohin {
namespace {

std::vector<float> as_truths(const std::vector<std::vector<Box>>& images, Index capacity) {
  std::vector<float> truths(images.size() * 5 * capacity, -1);
  for (float* first = truths.data(); const std::vector<Box>& boxes : images) {
    for (float* column = first; const Box& box : boxes) {
      for (Index row = 0; const float value : {box.left, box.top, box.right, box.bottom, static_cast<float>(box.label)})
        column[row++ * capacity] = value;
      ++column;
    }
    first += 5 * capacity;
  }
  return truths;
}

}  // namespace

LabelledBatch::LabelledBatch(const Preprocessing& p, const std::vector<Task>& tasks, const BatchForm& form, Index held)
    : images_(p, form.images, held, form.has_scenes) {
  for (const Task& task : tasks) {
    Tensors& planes = planes_.emplace_back();
    if (task.has_boxes()) {
      labels_.push_back({input("boxes", {form.images, 5, form.boxes})});
      continue;
    }
    if (!task.is_dense()) {
      labels_.push_back({input("labels", {form.images, 1}), input("known labels", {form.images, 1})});
      continue;
    }
    Tensors channels;
    for (Index c = 0; c < task.channels; ++c) {
      planes.push_back(input("label plane", {images_.pixels.size(0), p.size.height, p.size.width, code_bytes(task)},
                             DataType::uint8));
      channels.push_back(warp_plane(planes.back(), images_.settings, images_.picks));
    }
    const Tensor values = concat(channels);
    labels_.push_back({values, minimum(values + 1, scalar(1))});
  }
}

void LabelledBatch::hold(Plan& plan, const ImageCache& images) const {
  std::vector<Index> numbers(images.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Batch all;
  images.gather(numbers, all);
  feed_bytes(plan, all);
}

void LabelledBatch::feed_bytes(Plan& plan, const Batch& batch) const {
  plan.set(images_.pixels, batch.pixels);
  for (std::size_t t = 0; t < planes_.size(); ++t) {
    for (std::size_t c = 0; c < planes_[t].size(); ++c) plan.set(planes_[t][c], batch.tasks[t].planes[c]);
  }
}

void LabelledBatch::feed(Plan& plan, const Batch& batch) const {
  holds_images() ? plan.set(images_.picks, batch.picks) : feed_bytes(plan, batch);
  plan.set(images_.settings, as_floats(batch.settings));
  if (images_.scenes) plan.set(images_.scenes, as_floats(batch.scenes));
  for (std::size_t t = 0; t < labels_.size(); ++t) {
    if (!labels_[t].known) plan.set(labels_[t].values, as_truths(batch.boxes, labels_[t].values.size(2)));
    if (!labels_[t].known || !planes_[t].empty()) continue;
    std::vector<float> values;
    std::vector<float> known;
    for (const float label : batch.tasks[t].values) {
      values.push_back(is_known(label) ? label : 0);
      known.push_back(is_known(label) ? 1 : 0);
    }
    plan.set(labels_[t].values, values);
    plan.set(labels_[t].known, known);
  }
}

}  // namespace shohin
