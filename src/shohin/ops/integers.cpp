#include "shohin/ops/integers.h"

#include "shohin/core/parameter.h"
#include "shohin/ops/chains.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/saved_op.h"

namespace shohin {
namespace {

using kernels::ByteGrid;
using Geometry = kernels::ConvolutionGeometry;

const kernels::IntegerBackend& integers_of(const Device& device) { return *device.backend().integers(); }

/// From floats to words. It ends the epilogue of the int8 layer before it, if that is all that reads the floats.
class Quantize final : public Op {
 public:
  Quantize(ByteGrid grid, Index word) : grid_(grid), word_(word) {}

  ByteGrid grid() const { return grid_; }

  std::string_view name() const override { return "quantize"; }
  std::optional<Attributes> attributes() const override { return {{{"grid", numbers(grid_.step, grid_.zero)}}}; }

  std::vector<Shape> infer(const Tensors& inputs) const override {
    Shape shape = inputs[0].shape();
    shape[1] = (shape[1] + word_ - 1) / word_;
    return {shape};
  }

  /// It moves from a concatenation into its parts. Those are whole words on every machine, so that all fuse alike.
  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    const Node& whole = inputs[0].node();
    if (!whole.op || whole.op->traits().role != Traits::Role::concat) return {};
    Tensors parts = whole.inputs;
    for (Tensor& part : parts) {
      if (part.size(1) % 4 != 0) return {};
      part = record<Quantize>({part}, grid_, word_);
    }
    return {record(whole.op, parts)};
  }

  bool can_end(const Step&) const override;

  void emit(Launch& l) const override {
    const Layout layout = l.input_layout(0);
    l.add(integers_of(l.device())
              .prepare(kernels::Quantization{layout.channels, layout.run(), grid_, l.input(0), l.output(0)}));
  }

 private:
  ByteGrid grid_;
  Index word_;
};

/// From weight, bias and steps.
class PackIntegers final : public Op {
 public:
  PackIntegers(const Geometry& geometry, ByteGrid grid, const Device& device)
      : geometry_(geometry), grid_(grid), size_(integers_of(device).packed_size(geometry)) {}

  std::string_view name() const override { return "pack_integers"; }
  std::vector<Shape> infer(const Tensors& /*inputs*/) const override { return {{size_}}; }
  void emit(Launch& l) const override {
    l.add(integers_of(l.device())
              .prepare(kernels::IntegerPacking{geometry_, grid_, l.input(0), l.input(1), l.input(2), l.output(0)}));
  }

 private:
  Geometry geometry_;
  ByteGrid grid_;
  Index size_;
};

/// From words and packed weights to floats.
class ConvolveIntegers final : public Op {
 public:
  ConvolveIntegers(const Geometry& geometry, ByteGrid grid, Shape result)
      : geometry_(geometry), grid_(grid), result_(std::move(result)) {}

  bool can_give_words() const { return !geometry_.transposed || geometry_.y.stride * geometry_.x.stride == 1; }

  std::string_view name() const override { return "convolve_integers"; }
  std::vector<Shape> infer(const Tensors& /*inputs*/) const override { return {result_}; }
  Index macs(const Node& /*node*/) const override { return geometry_.macs(); }
  Traits traits() const override { return {.has_epilogue = true}; }

  void emit(Launch& l) const override {
    const std::vector<Link>& epilogue = l.step().epilogue;
    const auto* end = epilogue.empty() ? nullptr : dynamic_cast<const Quantize*>(epilogue.back().op);
    l.add(integers_of(l.device())
              .prepare(kernels::IntegerConvolution{geometry_, grid_, l.input(0), l.input(1), sink_of(l),
                                                   end ? std::optional(end->grid()) : std::nullopt}));
  }

 private:
  Geometry geometry_;
  ByteGrid grid_;
  Shape result_;
};

bool Quantize::can_end(const Step& step) const {
  const auto* producer = dynamic_cast<const ConvolveIntegers*>(step.node->op.get());
  const auto clamps = [](const Link& link) { return link.op->name() == "relu" || link.op->name() == "relu6"; };
  return producer && producer->can_give_words() && step.epilogue.size() <= 1 &&
         std::ranges::all_of(step.epilogue, clamps);
}

}  // namespace

Tensor convolve_integers(const Geometry& geometry, const Shape& result, const Tensors& inputs, ByteGrid grid,
                         const Device& device) {
  const Tensor packed = record<PackIntegers>({inputs.begin() + 1, inputs.end()}, geometry, grid, device);
  const Tensor words = record<Quantize>({inputs[0]}, grid, integers_of(device).channels_per_word());
  return record<ConvolveIntegers>({words, packed}, geometry, grid, result);
}

Tensor steps_on_grid(const Tensor& x, ByteGrid grid) {
  constexpr float kRounder = 0x1.8p23F;  // Floats of this size have no fractions.
  const auto bound = [&](int byte) { return scalar(static_cast<float>(byte - grid.zero)); };
  return minimum(maximum(x * (1 / grid.step), bound(0)), bound(255)) + kRounder - kRounder;
}

}  // namespace shohin
