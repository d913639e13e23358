#include "shohin/nas/prune/gradual_pruning.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "shohin/ops/ops.h"

namespace shohin {
namespace {

constexpr Index kRounds = 24;
constexpr double kRegrowth = 0.1;  // Of the kept weights, at first.

}  // namespace

GradualPruning::GradualPruning(const Session& session, std::vector<PrunableLayer> layers, KeepRatios keep)
    : session_(session),
      layers_(std::move(layers)),
      keep_(std::move(keep)),
      probe_(session.model(), session.images(kTrain), session.recipe(), session.recipe().augmentation) {
  if (keep_.size() != layers_.size()) throw InputError("the keep ratios are of another network");
  Tensors weights;
  for (const PrunableLayer& layer : layers_) {
    if (!layer.weight().mask()) layer.weight().set_mask(std::vector<float>(layer.size(), 1));
    weights.push_back(layer.weight());
  }
  gradients_ = grad(probe_.total(), weights);
}

void GradualPruning::advance_to(double share) {
  const Index round = std::min(kRounds, static_cast<Index>(share / kSettled * kRounds));
  if (std::exchange(round_, round) == round || round == 0) return;
  const double left = 1 - static_cast<double>(round) / kRounds;
  const bool regrows = round < kRounds;
  if (regrows) {
    if (!plan_) plan_ = compile(session_.device(), gradients_, {.mode = Mode::training});
    probe_.run(*plan_, round);
  }
  for (std::size_t i = 0; const PrunableLayer& layer : layers_) {
    // Quickly at first, while there is much to spare.
    const Index count = layer.kept_at(keep_[i] + (1 - keep_[i]) * left * left * left);
    const std::vector<float> old = layer.weight().mask().value().read();
    const Index growing =
        std::min<Index>(std::ranges::count(old, 0.0F), std::lround(kRegrowth * left * static_cast<double>(count)));
    std::vector<float> scores = layer.importances();
    for (std::size_t j = 0; j < old.size(); ++j) scores[j] += old[j] - 1;  // One that has just grown is still 0.
    std::vector<float> mask = mask_of_largest(scores, count - growing);
    if (regrows && growing > 0) {
      std::vector<float> urges = plan_->get(gradients_[i]);
      for (std::size_t j = 0; j < old.size(); ++j)
        urges[j] = old[j] == 0 && std::isfinite(urges[j]) ? std::abs(urges[j]) : -1;
      std::ranges::transform(mask, mask_of_largest(urges, growing), mask.begin(), std::plus());
    }
    layer.weight().set_mask(std::move(mask));
    ++i;
  }
  if (!regrows) plan_.reset();
}

}  // namespace shohin
