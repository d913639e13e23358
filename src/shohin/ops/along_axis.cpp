#include "shohin/ops/along_axis.h"

#include "shohin/ops/chains.h"
#include "shohin/ops/rearrange.h"

namespace shohin {
namespace {

class AlongAxis final : public Op {
 public:
  enum class Kind : std::uint8_t { product, maximum, maximum_gradient };

  AlongAxis(Kind kind, Index axis, SparseMatrix matrix) : kind_(kind), axis_(axis), matrix_(std::move(matrix)) {}

  std::string_view name() const override {
    return kind_ == Kind::product ? "axis_product" : kind_ == Kind::maximum ? "axis_maximum" : "axis_maximum_gradient";
  }

  std::vector<Shape> infer(const Tensors& inputs) const override {
    Shape shape = inputs[0].shape();
    if (kind_ != Kind::maximum_gradient) shape[axis_] = matrix_.rows();
    return {shape};
  }

  Traits traits() const override { return {.chained = keeps_channels() ? 1U : 0U, .has_epilogue = keeps_channels()}; }

  void emit(Launch& launch) const override {
    const Layout layout = launch.input_layout(0);
    kernels::AxisMap map{.inner = layout.size() / matrix_.columns,
                         .matrix = matrix_,
                         .maximum = kind_ != Kind::product,
                         .source = source_of(launch, 0),
                         .sink = sink_of(launch)};
    if (keeps_channels()) {
      map.channels = layout.channels;
      map.inner = elements(std::span(launch.node().shapes[0]).subspan(axis_ + 1)) * layout.lanes;
      map.outer = layout.run() / (matrix_.columns * map.inner);
    }
    const Device& device = launch.device();
    launch.add(kind_ == Kind::maximum_gradient
                   ? device.training_backend().prepare(kernels::MaximumGradient{map, launch.input(1)})
                   : device.backend().prepare(map));
  }

 private:
  /// Otherwise the axis is the outermost one in memory.
  bool keeps_channels() const { return axis_ >= 2; }

  Kind kind_;
  Index axis_;
  SparseMatrix matrix_;
};

Tensor along(AlongAxis::Kind kind, Tensors inputs, Index axis, SparseMatrix matrix) {
  if (axis > 0 || inputs[0].rank() == 1) return record<AlongAxis>(std::move(inputs), kind, axis, std::move(matrix));
  // The batch is spread over the lanes, so it first becomes the channels of a batch of one.
  Shape shape = inputs[0].shape();
  shape[0] = -1;
  for (Tensor& t : inputs) t = reshape(t, {1, t.size(0), -1});
  return reshape(record<AlongAxis>(std::move(inputs), kind, 1, std::move(matrix)), shape);
}

class View final : public Op {
 public:
  View(Shape shape, Index offset) : shape_(std::move(shape)), offset_(offset) {}

  std::string_view name() const override { return "view"; }
  std::vector<Shape> infer(const Tensors& /*inputs*/) const override { return {shape_}; }
  Traits traits() const override { return {.role = Traits::Role::view, .view_offset = offset_}; }

 private:
  Shape shape_;
  Index offset_;
};

}  // namespace

Tensor multiply_along(const Tensor& x, Index axis, SparseMatrix matrix) {
  return along(AlongAxis::Kind::product, {x}, axis, std::move(matrix));
}

Tensor maximum_along(const Tensor& x, Index axis, SparseMatrix matrix) {
  return along(AlongAxis::Kind::maximum, {x}, axis, std::move(matrix));
}

Tensor maximum_gradient_along(const Tensor& x, const Tensor& gradient, Index axis, SparseMatrix matrix) {
  return along(AlongAxis::Kind::maximum_gradient, {x, gradient}, axis, std::move(matrix));
}

Tensor view(const Tensor& x, Shape shape, Index offset) { return record<View>({x}, std::move(shape), offset); }

Tensors LinearOp::expand(const Tensors& inputs, Expansion& /*expansion*/) const {
  Tensor x = inputs[0];
  for (Factor& factor : factors(inputs[0])) x = multiply_along(x, factor.axis, std::move(factor.matrix));
  return {x};
}

Tensors LinearOp::gradient(const Backward& b) const {
  Tensor g = b.gradient;
  const std::vector<Factor> forward = factors(b.inputs[0]);
  for (auto factor = forward.rbegin(); factor != forward.rend(); ++factor) {
    g = multiply_along(g, factor->axis, transposed(factor->matrix));
  }
  return {g};
}

}  // namespace shohin
