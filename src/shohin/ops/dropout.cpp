#include "shohin/ops/dropout.h"

#include "shohin/ops/chains.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

class DropMask final : public Op {
 public:
  DropMask(Shape shape, float rate, Index stream) : shape_(std::move(shape)), rate_(rate), stream_(stream) {}

  std::string_view name() const override { return "drop_mask"; }
  std::vector<Shape> infer(const Tensors& /*inputs*/) const override { return {shape_}; }
  Traits traits() const override { return {.byte_inputs = 1}; }
  void emit(Launch& l) const override {
    const Layout layout(shape_, l.device().lanes());
    l.add(l.device().training_backend().prepare(kernels::DropMask{layout.batch, layout.lanes, layout.channels,
                                                                  layout.pixels, rate_, stream_,
                                                                  l.input<std::uint64_t>(0), l.output(0)}));
  }

 private:
  Shape shape_;
  float rate_;
  std::uint64_t stream_;
};

class Dropout final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    if (number("rate") < 0 || number("rate") >= 1)
      throw InputError("dropout: the rate must lie in [0, 1), not at {}", number("rate"));
    return {inputs[0].shape()};
  }

  Tensors expand(const Tensors& inputs, Expansion& expansion) const override {
    if (expansion.options().mode == Mode::inference || number("rate") == 0) return inputs;
    return {inputs[0] *
            record<DropMask>({expansion.random_counter()}, inputs[0].shape(), number("rate"), integer("stream"))};
  }

  // The mask is drawn again, not kept.
  Tensors gradient(const Backward& b) const override { return {record(b.output.node().op, {b.gradient})}; }
};

constexpr auto kDropout = OpType::of<Dropout>("dropout");

}  // namespace

OpTypes dropout_ops() { return {kDropout}; }

Tensor dropout(const Tensor& x, float rate, std::int32_t stream) {
  return kDropout({x}, {{"rate", numbers(rate)}, {"stream", numbers(stream)}});
}

}  // namespace shohin
