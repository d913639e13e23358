#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/nas/branches/affinity.h"
#include "shohin/nas/loss_probe.h"

namespace shohin {
namespace {

/// One task's gradient of one kernel.
struct Tally {
  std::vector<float> latest;
  std::vector<double> products;  // With each task's up to its own, over the batches.
};

/// An even sample, which says as much as all of a wide layer's weights.
std::vector<float> thinned(const std::vector<float>& values) {
  constexpr std::size_t kEnough = 4096;
  std::vector<float> some;
  for (std::size_t i = 0; i < values.size(); i += values.size() / kEnough | 1) some.push_back(values[i]);
  return some;
}

double mean_cosine(const std::vector<Tally>& later, const std::vector<Tally>& earlier, std::size_t earlier_task) {
  double mean = 0;
  double layers = 0;
  for (std::size_t k = 0; k < later.size(); ++k) {
    const double norms = std::sqrt(later[k].products.back() * earlier[k].products.back());
    if (norms > 0) mean += (later[k].products[earlier_task] / norms - mean) / ++layers;
  }
  return mean;
}

}  // namespace

TaskPairs gradient_agreements(const Model& model, const ImageCache& train, const Recipe& recipe,
                              const DevicePtr& device) {
  constexpr Index kBatches = 4;
  Tensors kernels;
  for (const Parameter& p : model.network.parameters()) {
    if (p.trainable() && p.rank() == 4) kernels.push_back(p);
  }
  LossProbe probe(model, train, recipe, recipe.augmentation);
  std::vector<Tensors> gradients;  // [task][kernel]
  std::vector<std::vector<Tally>> tallies;
  Tensors outputs;
  for (const Tensor& loss : probe.losses()) {
    std::ranges::copy_if(gradients.emplace_back(grad(loss, kernels)), std::back_inserter(outputs),
                         [](const Tensor& t) { return bool{t}; });
    tallies.emplace_back(kernels.size(), Tally{{}, std::vector<double>(gradients.size())});
  }
  Plan plan = compile(device, outputs, {.mode = Mode::training, .seed = recipe.seed});

  for (Index step = 0; step < kBatches; ++step) {
    probe.run(plan, step);
    for (std::size_t task = 0; task < gradients.size(); ++task) {
      for (std::size_t k = 0; k < kernels.size(); ++k) {
        if (!gradients[task][k]) continue;
        Tally& own = tallies[task][k];
        own.latest = thinned(plan.get(gradients[task][k]));
        for (std::size_t other = 0; other <= task; ++other) {
          const std::vector<float>& theirs = tallies[other][k].latest;
          own.products[other] += std::inner_product(theirs.begin(), theirs.end(), own.latest.begin(), 0.0);
        }
      }
    }
  }

  TaskPairs agreements(gradients.size());
  for (std::size_t task = 0; task < gradients.size(); ++task) {
    for (std::size_t other = 0; other < task; ++other)
      agreements[task].push_back(mean_cosine(tallies[task], tallies[other], other));
  }
  return agreements;
}

}  // namespace shohin
