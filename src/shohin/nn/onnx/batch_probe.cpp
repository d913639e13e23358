#include "shohin/nn/onnx/batch_probe.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/core/op.h"

namespace shohin::onnx {
namespace {

Shape with_batch(Shape shape, Index batch) {
  if (shape.empty()) return {batch};
  shape[0] = batch;
  return shape;
}

/// Such an op may keep the shape and still mix the images, as a softmax does.
bool works_along_batch(const Tensor& t) {
  const Attributes attributes = t.node().op->attributes().value();
  const auto axis = attributes.find("axis");
  return axis != attributes.end() && t.checked_axis(static_cast<Index>(axis->second[0])) == 0;
}

Tensor recorded_or_absent(const std::shared_ptr<const Op>& op, const Tensors& inputs) try {
  return record(op, inputs);
} catch (const InputError&) {
  return {};
}

}  // namespace

BatchProbe::BatchProbe(const Tensor& images) : batch_(images.size(0)), other_batch_(batch_ == 1 ? 2 : 1) {
  twins_[&images.node()] = {images, input("", with_batch(images.shape(), other_batch_))};
}

void BatchProbe::follow(const Tensor& t) {
  Tensors inputs = t.node().inputs;
  for (Tensor& in : inputs) {
    if (depends_on_images(in)) in = twins_.at(&in.node()).other;
  }
  if (inputs == t.node().inputs) return;
  const Tensor other = recorded_or_absent(t.node().op, inputs);
  if (!other || t.shape() != with_batch(t.shape(), batch_) || other.shape() != with_batch(t.shape(), other_batch_) ||
      works_along_batch(t)) {
    throw InputError(
        "it mixes the images of a batch or fixes their number, so only `shohin run` can use the file; "
        "keep the batch as the first axis throughout");
  }
  twins_[&t.node()] = {t, other};
}

}  // namespace shohin::onnx
