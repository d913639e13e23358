#include "shohin/ops/effects.h"

#include "shohin/core/error.h"
#include "shohin/ops/chains.h"

namespace shohin {
namespace {

/// An op whose first `whole` inputs have one shape, and whose others are scalars.
class Effect : public Op {
 public:
  Effect(std::size_t whole, InputSet written) : whole_(whole), written_(written) {}

  std::vector<Shape> infer(const Tensors& inputs) const override {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i] || (i < whole_ ? inputs[i].shape() == inputs[0].shape() : inputs[i].elements() == 1)) continue;
      throw InputError("{}: the shape {} does not suit parameter '{}' of shape {}", name(),
                       to_string(inputs[i].shape()), inputs[0].node().name, to_string(inputs[0].shape()));
    }
    return {{}};
  }

  Traits traits() const override { return {.role = Traits::Role::effect, .written = written_}; }

 private:
  std::size_t whole_;
  InputSet written_;
};

class Blend final : public Effect {
 public:
  enum Input : std::uint8_t { kTarget, kSource, kKeep, kTake };

  Blend() : Effect(kKeep, 1U << kTarget) {}

  std::string_view name() const override { return "blend"; }
  void emit(Launch& l) const override {
    using kernels::Function;
    l.add(l.device().backend().prepare(kernels::Map{.run = l.input_layout(kTarget).size(),
                                                    .source = {{Function::load, {l.input(kTarget), l.input(kKeep)}},
                                                               {Function::add, {l.input(kSource), l.input(kTake)}}},
                                                    .sink = {.data = l.input(kTarget)}}));
  }
};

class Update final : public Effect {
 public:
  enum Input : std::uint8_t {
    kWeights,
    kFirst,
    kSecond,
    kGradient,
    kMask,
    kRate,
    kScale,
    kFirstCorrection,
    kSecondCorrection
  };

  explicit Update(const UpdateRule& rule) : Effect(kRate, 1U << kWeights | 1U << kFirst | 1U << kSecond), rule_(rule) {}

  std::string_view name() const override { return "update"; }
  void emit(Launch& l) const override {
    const Parameter weights = Parameter::from(l.node().inputs[kWeights]).value();
    if (weights.frozen() || (weights.mask() && !l.input(kMask))) {
      throw InputError("parameter '{}' was frozen or first masked after the optimiser was made; make a new one",
                       weights.name());
    }
    l.add(l.device().training_backend().prepare(kernels::Update{.size = l.input_layout(kWeights).size(),
                                                                .weights = l.input(kWeights),
                                                                .gradient = l.input(kGradient),
                                                                .mask = l.input(kMask),
                                                                .first_moment = l.input(kFirst),
                                                                .second_moment = l.input(kSecond),
                                                                .rate = l.input(kRate),
                                                                .gradient_scale = l.input(kScale),
                                                                .first_correction = l.input(kFirstCorrection),
                                                                .second_correction = l.input(kSecondCorrection),
                                                                .beta1 = rule_.beta1,
                                                                .beta2 = rule_.beta2,
                                                                .epsilon = rule_.epsilon,
                                                                .coupled_decay = rule_.coupled_decay,
                                                                .decoupled_decay = rule_.decoupled_decay,
                                                                .nesterov = rule_.nesterov}));
  }

 private:
  UpdateRule rule_;
};

}  // namespace

Tensor blend(const Parameter& target, const Tensor& keep, const Tensor& source, const Tensor& take) {
  if (!keep || !source || !take) throw InputError("blend: an input is absent");
  return record<Blend>({target, source, keep, take});
}

Tensor update(const Parameter& weights, const UpdateInputs& in, const UpdateRule& rule) {
  const bool adam = in.moments.size() > 1;
  if (!in.gradient || !in.rate || !in.gradient_scale || in.moments.empty() ||
      (adam && (!in.first_correction || !in.second_correction))) {
    throw InputError("update: an input is absent");
  }
  const auto mask = weights.mask();
  return record<Update>(
      {weights, in.moments[0], adam ? Tensor(in.moments[1]) : Tensor(), in.gradient, mask ? Tensor(*mask) : Tensor(),
       in.rate, in.gradient_scale, in.first_correction, in.second_correction},
      rule);
}

}  // namespace shohin
