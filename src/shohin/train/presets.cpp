#include "shohin/train/presets.h"

#include "shohin/core/error.h"

namespace shohin {
namespace {

template <class T>
void fill(std::optional<T>& wish, std::type_identity_t<T> published) {
  if (!wish) wish = std::move(published);
}

}  // namespace

void wish_as_the_branching_paper(Wishes& w) {
  if (!w.weights) fill(w.model, "mobilenet");
  if (!w.seconds) fill(w.epochs, 50);
  fill(w.size, {128, 128});
  fill(w.batch, 32);
  fill(w.optimizer, OptimizerOptions::Method::adam);
  fill(w.rate, 1e-3F);
  fill(w.augmentation, {});
}

void wish_as_the_cell_paper(Wishes& w) {
  if (!w.seconds) fill(w.epochs, 600);
  fill(w.size, {32, 32});
  fill(w.batch, 96);
  fill(w.optimizer, OptimizerOptions::Method::sgd);
  fill(w.rate, 0.025F);
  fill(w.warmup, 0);
  fill(w.weight_decay, 3e-4F);
  fill(w.decay_vectors, true);
  fill(w.clip_norm, 5);
  fill(w.label_smoothing, 0);
  fill(w.drop_path, 0.2F);
  fill(w.auxiliary, 0.4F);
  fill(w.augmentation, {.flip = true, .shift = 4, .cutout = 16});
}

void wish_as_the_detection_paper(Wishes& w) {
  if (!w.seconds) fill(w.epochs, 100);
  const ImageSize size = w.size.emplace(w.size.value_or(ImageSize{640, 640}));
  fill(w.batch, 16);
  fill(w.rate, 5e-4F);
  fill(w.warmup, 0.03);
  fill(w.weight_decay, 1e-4F);
  fill(w.average_decay, 0.9F);
  fill(w.clip_norm, 0);
  fill(w.loss_gains, kPublishedGains);
  fill(w.nms_by_class, true);
  fill(w.nms_overlap, 0.7F);
  fill(w.augmentation, {.shift = std::min(size.width, size.height) / 10, .zoom = 50, .colour = 15, .mosaic = true});
}

void wish_as_the_paper_of_model(Wishes& w) {
  const std::string model = w.model.value_or("");
  if (model.starts_with("snas:") || model.starts_with("cells:")) return wish_as_the_cell_paper(w);
  if (model.starts_with("yolo")) return wish_as_the_detection_paper(w);
  if (model.starts_with("mobilenet")) return wish_as_the_branching_paper(w);
  throw InputError("--preset paper needs a --model from one of the papers: a cell network, a detector or mobilenet");
}

}  // namespace shohin
