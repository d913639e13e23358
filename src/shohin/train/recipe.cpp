#include "shohin/train/recipe.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/nn/head.h"

namespace shohin {
namespace {

using Method = OptimizerOptions::Method;

constexpr double kPassesPerStep = 3;  // The two gradients each cost as much as the forward pass.

/// The multiply-adds of a run that is given no length: a few minutes on two cores.
/// It does not depend on the machine, so neither does the result.
constexpr double kDefaultBudget = 2e13;
constexpr double kDetectionBudget = 1e14;  // A detector learns next to nothing in less.

/// The epochs after which more of them gain less than a wider network. Small sets need many to see enough steps, but
/// an image with a label for each pixel teaches more than one with a class.
double ample_epochs(const Circumstances& c) {
  return std::clamp((c.is_dense() ? 2000 : 5000) / std::sqrt(static_cast<double>(c.images)), 8.0, 200.0);
}

/// The published gains suit a long run, or a pretrained network. A new one learns the boxes first, and only late their
/// classes: 20 epochs on builtin:digit-scenes gave 26% mAP50 on val with a class gain of 1, 53% with 4 and 51% with 12.
constexpr LossGains kLossGains{4, kPublishedGains[1], kPublishedGains[2]};

constexpr double kFewestTuningEpochs = 3;
constexpr double kTuningShare = 0.05;       // Of the epochs that are ample from scratch.
constexpr double kDenseTuningShare = 0.25;  // A decoder starts from nothing.
constexpr Index kPretrainedStride = 32;
constexpr float kHeadRateFactor = 10;  // A new head has far to go, and the layers before it do not.

/// A network without batch norm is an imported one, whose exporter folded it into the weights.
bool is_pretrained(const Circumstances& c) { return !c.new_head.empty() || !c.has_batch_norm; }

/// Adam moves each weight by about the rate, whatever its size, and pretrained weights differ tenfold in size from
/// one recipe to another. Without batch norm nothing undoes the drift in scale that a large step leaves behind.
float default_rate(Method method, const Circumstances& c) {
  constexpr float kFromScratch = 3e-3F;
  constexpr float kHighestForTuning = 1e-3F;
  if (method == Method::sgd) return !is_pretrained(c) ? 0.05F : c.has_batch_norm ? 0.01F : 1e-3F;
  // A cell network on 5,000 CIFAR images had 52.7% on val at 0.01, and 49.5% at the usual rate.
  if (!is_pretrained(c)) return c.has_cells ? 0.01F : c.has_boxes() ? 0.005F : kFromScratch;
  const double rate = std::max(1e-6, c.weight_scale * (c.has_batch_norm ? 0.015 : 0.002));
  const double unit = std::pow(10, std::floor(std::log10(rate)));
  return std::min(kHighestForTuning, static_cast<float>(std::round(rate / unit) * unit));
}

double default_epochs(const Circumstances& c, double affordable) {
  if (!is_pretrained(c)) return std::clamp(affordable, 8.0, 1.5 * ample_epochs(c));
  return std::max(
      kFewestTuningEpochs,
      std::min(affordable, (c.is_dense() || c.has_boxes() ? kDenseTuningShare : kTuningShare) * ample_epochs(c)));
}

Index default_batch(const Circumstances& c) { return c.is_dense() || c.has_boxes() ? 16 : c.images < 4000 ? 32 : 64; }

/// A long run would learn its images by heart, and a short one has no time for harder ones. Shifts are all:
/// adding affine:10 and cutout:12 cost five points of val accuracy on 800 CIFAR images.
Augmentation default_augmentation(const Circumstances& c, ImageSize size, double epochs) {
  if (c.has_boxes()) return {.shift = std::min(size.width, size.height) / 10, .zoom = 60, .colour = 40, .mosaic = true};
  // A number may be a position, which a shift would falsify.
  if (!c.may_flip && std::ranges::count(c.tasks, Task::Kind::regression, &Task::kind) > 0) return {};
  return {.flip = c.may_flip, .shift = std::max<Index>(1, std::min(size.width, size.height) / (epochs >= 50 ? 8 : 16))};
}

void check_augmentation(const Augmentation& a, const Circumstances& c, ImageSize size) {
  if (a.shift >= std::min(size.width, size.height) || a.cutout >= 2 * std::max(size.width, size.height)) {
    throw InputError("the augmentation {} would leave nothing of an image of {}x{}", a.to_string(), size.width,
                     size.height);
  }
  for (const Task& task : c.tasks) {
    if (a.mosaic && !task.has_boxes()) throw InputError("only boxes can follow a mosaic, and '{}' has none", task.name);
    if ((a.flip || a.affine > 0) && task.channels == 3 && task.name.starts_with("normal"))
      throw InputError("flip and affine would falsify the directions in '{}'; use shift or cutout", task.name);
  }
}

float label_smoothing(const Wishes& wishes, const Circumstances& c) {
  if (wishes.label_smoothing && (c.has_boxes() || std::ranges::none_of(c.tasks, &Task::has_classes)))
    throw InputError("--label-smoothing applies to the classes of images or pixels, and no task has any");
  const bool classifies = std::ranges::count(c.tasks, Task::Kind::classification, &Task::kind) > 0;
  return wishes.label_smoothing.value_or(classifies ? 0.1F : 0);
}

/// AdamW forgets a step after 1 / (rate * decay) more. A quarter of the run suits short and long ones alike,
/// but pretraining must not be forgotten.
float default_weight_decay(Method method, float rate, double steps, const Circumstances& c) {
  if (method == Method::adamw && is_pretrained(c)) return 0.01F;
  if (method == Method::adamw)
    return static_cast<float>(std::clamp(std::round(400 / (rate * steps)) / 100, 0.01, c.has_boxes() ? 0.2 : 1.0));
  return method == Method::sgd ? 5e-4F : 0;
}

double budget(const Wishes& wishes, const Circumstances& c) {
  return (wishes.seconds  ? *wishes.seconds * c.macs_per_second
          : c.has_boxes() ? kDetectionBudget
                          : kDefaultBudget) /
         wishes.trainings;
}

}  // namespace

double affordable_macs(const Wishes& wishes, const Circumstances& c) {
  return budget(wishes, c) / (kPassesPerStep * static_cast<double>(c.images) * ample_epochs(c));
}

// A pretrained network knows objects at its own scale, so small images are enlarged. At equal cost on 1,000 CIFAR
// images, three epochs at 160 pixels gave 74% on val, and eight at 96 gave 67%.
ImageSize choose_tuning_size(const Wishes& wishes, const Circumstances& c, ImageSize own, Index macs) {
  const auto pixels = [](ImageSize size) { return static_cast<double>(size.width * size.height); };
  const double passes = kPassesPerStep * static_cast<double>(c.images * wishes.epochs.value_or(6));
  const double affordable = pixels(own) * budget(wishes, c) / (passes * static_cast<double>(std::max<Index>(macs, 1)));
  const double wanted = std::min(affordable, 25 * pixels(c.survey.size));
  if (wanted >= pixels(own) || std::max(own.width, own.height) <= 2 * kPretrainedStride) return own;
  const auto fitted = [&](Index side) {
    const double strides = static_cast<double>(side) * std::sqrt(wanted / pixels(own)) / kPretrainedStride;
    return std::min(side, std::max<Index>(2, std::lround(strides)) * kPretrainedStride);
  };
  return {fitted(own.width), fitted(own.height)};
}

void extend_head_rate(Recipe& recipe, const Graph& network) {
  if (recipe.optimizer.rate_factors.empty()) return;
  for (const Parameter& p : network.parameters()) {
    if (p.name().starts_with(std::string(kHeadsScope) + '.')) recipe.optimizer.rate_factors[p.name()] = kHeadRateFactor;
  }
}

Recipe choose_recipe(const Wishes& wishes, const Circumstances& c, ImageSize size, Index macs) {
  if (wishes.epochs && wishes.seconds) throw InputError("give a number of epochs or a time, not both");
  if (wishes.batch > c.images)
    throw InputError("a batch of {} is more than the {} training images", wishes.batch.value_or(0), c.images);
  const double affordable =
      budget(wishes, c) / (kPassesPerStep * static_cast<double>(c.images * std::max<Index>(macs, 1)));
  Recipe r{.seconds = wishes.seconds.value_or(0), .seed = wishes.seed};
  if (!wishes.seconds) r.epochs = wishes.epochs.value_or(std::lround(default_epochs(c, affordable)));
  const double epochs = wishes.seconds ? affordable : static_cast<double>(r.epochs);

  const auto fitting = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(c.images)));
  r.batch = wishes.batch.value_or(std::min(default_batch(c), fitting));
  r.augmentation = wishes.augmentation.value_or(default_augmentation(c, size, epochs));
  if (wishes.augmentation) check_augmentation(r.augmentation, c, size);
  r.label_smoothing = label_smoothing(wishes, c);
  if (wishes.loss_gains && !c.has_boxes()) throw InputError("--loss-gains applies to boxes, and the data has none");
  r.loss_gains = wishes.loss_gains.value_or(kLossGains);
  r.drop_path = wishes.drop_path.value_or(0);
  r.auxiliary = wishes.auxiliary.value_or(0);

  const Method method = wishes.optimizer.value_or(Method::adamw);
  r.schedule = {.peak = wishes.rate.value_or(default_rate(method, c)),
                .warmup = wishes.warmup.value_or(0.05),
                .decay = wishes.decay.value_or(RateSchedule::Decay::cosine)};
  const double steps = epochs * static_cast<double>(c.images) / static_cast<double>(r.batch);
  // A detector's average reaches back over a thirtieth of the run.
  r.average_decay =
      wishes.average_decay.value_or(c.has_boxes() ? std::clamp(1 - std::round(3e5 / steps) / 1e4, 0.0, 0.9999) : 0);
  r.optimizer = {.method = method,
                 .momentum = wishes.momentum.value_or(0.9F),
                 .weight_decay = wishes.weight_decay.value_or(default_weight_decay(method, r.schedule.peak, steps, c)),
                 .decay_vectors = wishes.decay_vectors.value_or(false),
                 .clip_norm = wishes.clip_norm.value_or(c.has_boxes() ? 1 : 0)};
  for (const Parameter& p : c.new_head) r.optimizer.rate_factors[p.name()] = kHeadRateFactor;
  return r;
}

}  // namespace shohin
