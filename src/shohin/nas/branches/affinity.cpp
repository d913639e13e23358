#include "shohin/nas/branches/affinity.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/datasets/batcher.h"
#include "shohin/ops/gradient.h"
#include "shohin/train/training_step.h"

namespace shohin {
namespace {

constexpr Index kBatches = 8;

/// What one task's gradients of one kernel add up to over the batches.
struct Tally {
  std::vector<double> energies;  // The squares, for each of the kernel's outer channels.
  std::vector<double> products;  // With each earlier task's.
  std::vector<float> latest;

  double energy() const { return std::accumulate(energies.begin(), energies.end(), 0.0); }
};

/// Keeps the first few weights of each channel, which say as much as all of a wide layer's.
void add_gradient(const std::vector<float>& gradient, Index channels, Tally& tally) {
  constexpr Index kMostOfAChannel = 64;
  const Index each = std::ssize(gradient) / channels;
  tally.energies.resize(channels);
  tally.latest.clear();
  for (Index c = 0; c < channels; ++c) {
    for (const float value : std::span(gradient).subspan(c * each, std::min(each, kMostOfAChannel))) {
      tally.latest.push_back(value);
      tally.energies[c] += static_cast<double>(value) * value;
    }
  }
}

/// The mean over the channels of the two tasks' geometric mean over their arithmetic one. So a channel's scale cancels.
double overlap_of(const Tally& a, const Tally& b) {
  const double ratio = a.energy() / b.energy();
  double total = 0;
  for (std::size_t c = 0; c < a.energies.size(); ++c) {
    const double sum = a.energies[c] + ratio * b.energies[c];
    total += sum > 0 ? 2 * std::sqrt(a.energies[c] * ratio * b.energies[c]) / sum : 1;
  }
  return total / static_cast<double>(a.energies.size());
}

Affinity affinity_of(const std::vector<Tally>& later, const std::vector<Tally>& earlier, std::size_t earlier_task) {
  Affinity sum{0, 0};
  double layers = 0;
  for (std::size_t k = 0; k < later.size(); ++k) {
    const double norms = std::sqrt(later[k].energy() * earlier[k].energy());
    if (!(norms > 0)) continue;
    sum.agreement += later[k].products[earlier_task] / norms;
    sum.overlap += overlap_of(later[k], earlier[k]);
    ++layers;
  }
  return layers > 0 ? Affinity{sum.agreement / layers, sum.overlap / layers} : Affinity{};
}

}  // namespace

std::vector<std::vector<Affinity>> measure_affinities(const Model& model, const ImageCache& train, const Recipe& recipe,
                                                      const DevicePtr& device) {
  Tensors kernels;
  for (const Parameter& p : model.network.parameters()) {
    if (p.trainable() && p.rank() == 4) kernels.push_back(p);
  }
  const LabelledBatch inputs(model.preprocessing, model.tasks, recipe.batch);
  std::vector<Tensors> gradients;  // [task][kernel]
  Tensors outputs;
  for (const Tensor& loss : task_losses(model, inputs, train, recipe.label_smoothing)) {
    std::ranges::copy_if(gradients.emplace_back(grad(loss, kernels)), std::back_inserter(outputs),
                         [](const Tensor& t) { return bool{t}; });
  }
  Plan plan = compile(device, outputs, {.mode = Mode::training, .seed = recipe.seed});

  std::vector tallies(gradients.size(), std::vector<Tally>(kernels.size()));
  Batcher batcher(train, recipe.batch, recipe.augmentation, recipe.seed + 1);
  for (Index step = 0; step < kBatches; ++step) {
    inputs.feed(plan, batcher.at(step));
    plan.run();
    for (std::size_t task = 0; task < gradients.size(); ++task) {
      for (std::size_t k = 0; k < kernels.size(); ++k) {
        if (!gradients[task][k]) continue;
        Tally& own = tallies[task][k];
        add_gradient(plan.get(gradients[task][k]), kernels[k].size(0), own);
        own.products.resize(task);
        for (std::size_t other = 0; other < task; ++other) {
          const std::vector<float>& theirs = tallies[other][k].latest;
          own.products[other] += std::inner_product(theirs.begin(), theirs.end(), own.latest.begin(), 0.0);
        }
      }
    }
  }

  std::vector<std::vector<Affinity>> affinities(gradients.size());
  for (std::size_t task = 0; task < gradients.size(); ++task) {
    for (std::size_t other = 0; other < task; ++other)
      affinities[task].push_back(affinity_of(tallies[task], tallies[other], other));
  }
  return affinities;
}

}  // namespace shohin
