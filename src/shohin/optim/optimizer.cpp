#include "shohin/optim/optimizer.h"

#include <cmath>

#include "shohin/core/error.h"
#include "shohin/core/graph.h"
#include "shohin/ops/effects.h"
#include "shohin/ops/ops.h"
#include "shohin/ops/per_channel.h"

namespace shohin {
namespace {

using Method = OptimizerOptions::Method;

/// min(1, limit / norm), for the joint norm of the gradients.
Tensor clipping_scale(const Gradients& gradients, float limit) {
  Tensors squares;
  for (const auto& [weight, g] : gradients) squares.push_back(channel_sums(g, g).weighted);
  return limit / (relu(sqrt(sum(concat(squares, 0))) - limit) + limit);
}

UpdateRule rule_for(const Parameter& weights, const OptimizerOptions& o) {
  const float decay = weights.rank() > 1 || o.decay_vectors ? o.weight_decay : 0;
  return {.beta1 = o.momentum,
          .beta2 = o.beta2,
          .epsilon = o.epsilon,
          .coupled_decay = o.method == Method::adamw ? 0 : decay,
          .decoupled_decay = o.method == Method::adamw ? decay : 0,
          .nesterov = o.nesterov && o.method == Method::sgd};
}

}  // namespace

Gradients gradients_of(const Tensor& loss) {
  Parameters weights = parameters_of({loss});
  std::erase_if(weights, [](const Parameter& p) { return !p.trainable(); });
  if (weights.empty())
    throw InputError("the loss depends on no weight that is not frozen, so there is nothing to train");
  const Tensors gradients = grad(loss, {weights.begin(), weights.end()});
  Gradients present;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (gradients[i]) present.emplace_back(weights[i], gradients[i]);
  }
  return present;
}

Optimizer::Optimizer(const Gradients& gradients, const OptimizerOptions& options)
    : options_(options),
      rate_(input("learning rate", {})),
      first_correction_(input("first correction", {})),
      second_correction_(input("second correction", {})) {
  const Tensor scale = options.clip_norm > 0 ? clipping_scale(gradients, options.clip_norm) : scalar(1);
  for (const auto& pair : gradients) {
    const Parameter& w = pair.first;
    const auto moment = [&](const char* suffix) {
      return Parameter::filled(w.name() + suffix, w.shape(), 0, Parameter::Kind::state);
    };
    Parameters moments{moment(".first_moment")};
    if (options.method != Method::sgd) moments.push_back(moment(".second_moment"));
    const auto factor = options.rate_factors.find(w.name());
    const Tensor rate = factor == options.rate_factors.end() ? rate_ : rate_ * factor->second;
    effects_.push_back(
        update(w, {pair.second, moments, rate, scale, first_correction_, second_correction_}, rule_for(w, options)));
  }
}

Tensors Optimizer::with_step(Tensors outputs) const {
  outputs.insert(outputs.end(), effects_.begin(), effects_.end());
  return outputs;
}

void Optimizer::step(Plan& plan, float rate) {
  if (!plan.reads(rate_))
    throw InputError("step: the plan lacks this optimiser's step; compile optimizer.with_step(outputs)");
  const auto correction = [&](double beta) { return static_cast<float>(1 / (1 - std::pow(beta, steps_ + 1))); };
  plan.set(rate_, rate);
  plan.set(first_correction_, correction(options_.momentum));
  plan.set(second_correction_, correction(options_.beta2));
  plan.run();
  ++steps_;
}

}  // namespace shohin
