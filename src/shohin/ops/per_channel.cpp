#include "shohin/ops/per_channel.h"

#include "shohin/ops/chains.h"

namespace shohin {
namespace {

using kernels::Function;

class Affine final : public Op, public Chainable {
 public:
  std::string_view name() const override { return "affine"; }
  std::vector<Shape> infer(const Tensors& inputs) const override { return {inputs[0].shape()}; }
  Traits traits() const override { return {.role = Traits::Role::affine, .overwritable = kAllInputs}; }
  Function function(bool /*swapped*/) const override { return Function::affine; }
  void emit(Launch& launch) const override { emit_chain(launch, launch.node().shapes[0]); }
};

class Reduction final : public Op, public Chainable {
 public:
  explicit Reduction(Function function) : function_(function) {}

  std::string_view name() const override { return function_ == Function::moments ? "moments" : "sums"; }
  std::vector<Shape> infer(const Tensors& inputs) const override {
    const Shape per_channel{Layout(inputs[0].shape(), 1).channels};
    return {per_channel, per_channel};
  }
  Traits traits() const override { return {.role = Traits::Role::reduction}; }
  Function function(bool /*swapped*/) const override { return function_; }
  void emit(Launch& launch) const override { emit_chain(launch, launch.node().inputs[0].shape()); }

 private:
  Function function_;
};

}  // namespace

Tensor channel_affine(const Tensor& x, const Tensor& scale, const Tensor& shift) {
  return record<Affine>({x, scale, shift});
}

ChannelMoments channel_moments(const Tensor& x) {
  const Tensor mean = record<Reduction>({x}, Function::moments);
  return {mean, mean.sibling(1)};
}

ChannelSums channel_sums(const Tensor& x, const Tensor& weights) {
  const Tensor plain = record<Reduction>({x, weights}, Function::correlate);
  return {plain, plain.sibling(1)};
}

}  // namespace shohin
