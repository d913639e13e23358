// SGD, Adam and AdamW, as effects in the same plan as the loss. They follow PyTorch's formulas.
#pragma once

#include "shohin/core/plan.h"

namespace shohin {

struct OptimizerOptions {
  enum class Method : std::uint8_t { sgd, adam, adamw };

  Method method = Method::adamw;
  float momentum = 0.9F;  // Adam's beta1.
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  bool nesterov = false;  // For SGD.
  float weight_decay = 0;
  bool decay_vectors = false;                 // Whether biases and batch norm's parameters decay too.
  float clip_norm = 0;                        // If positive, the gradients' joint norm is cut down to it.
  std::map<std::string, float> rate_factors;  // For weights that learn faster or slower than the rest, by name.
};

using Gradients = std::vector<std::pair<Parameter, Tensor>>;

/// Of every weight that `loss` depends on and that is not frozen. Throws an InputError if there is none.
Gradients gradients_of(const Tensor& loss);

class Optimizer {
 public:
  /// Records a step of each weight along its gradient.
  explicit Optimizer(const Gradients&, const OptimizerOptions& = {});
  explicit Optimizer(const Tensor& loss, const OptimizerOptions& options = {})
      : Optimizer(gradients_of(loss), options) {}

  /// `outputs` and the step's effects: what to compile.
  Tensors with_step(Tensors outputs) const;

  /// Sets the learning rate and runs `plan`, which must have been compiled from `with_step`.
  void step(Plan& plan, float rate);
  /// For moments that were given the values that this many steps left.
  void resume_after(Index steps) { steps_ = steps; }

 private:
  OptimizerOptions options_;
  Tensor rate_, first_correction_, second_correction_;
  Tensors effects_;
  Index steps_ = 0;
};

}  // namespace shohin
