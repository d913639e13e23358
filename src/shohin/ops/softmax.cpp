#include "shohin/ops/softmax.h"

#include "shohin/ops/elementwise.h"
#include "shohin/ops/reduce.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

class Softmax final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    inputs[0].checked_axis(integer("axis"));
    return {inputs[0].shape()};
  }

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    const Tensor shifted = inputs[0] - max(inputs[0], along());
    const Tensor powers = exp(shifted);
    return {is_logarithmic() ? shifted - log(sum(powers, along())) : powers / sum(powers, along())};
  }

  Tensors gradient(const Backward& b) const override {
    const Tensor& g = b.gradient;
    return {is_logarithmic() ? g - exp(b.output) * sum(g, along()) : (g - sum(g * b.output, along())) * b.output};
  }

 private:
  bool is_logarithmic() const { return name() == "log_softmax"; }
  Reduce along() const { return {.axes = {integer("axis")}, .keep_axes = true}; }
};

constexpr auto kSoftmax = OpType::of<Softmax>("softmax");
constexpr auto kLogSoftmax = OpType::of<Softmax>("log_softmax");

}  // namespace

OpTypes softmax_ops() { return {kSoftmax, kLogSoftmax}; }

Tensor softmax(const Tensor& x, Index axis) { return kSoftmax({x}, {{"axis", numbers(axis)}}); }
Tensor log_softmax(const Tensor& x, Index axis) { return kLogSoftmax({x}, {{"axis", numbers(axis)}}); }

}  // namespace shohin
