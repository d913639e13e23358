// Both kinds of pooling are separable: one pass down the rows, then one along the columns.
#include "shohin/ops/pooling.h"

#include <algorithm>

#include "shohin/ops/along_axis.h"
#include "shohin/ops/reduce.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

class AveragePool : public LinearOp {
 public:
  using LinearOp::LinearOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    const Tensor& x = inputs[0];
    check_rank(x, 4, "input");
    return {{x.size(0), x.size(1), window(x, 2).count, window(x, 3).count}};
  }

 protected:
  std::vector<Factor> factors(const Tensor& x) const override { return {{2, matrix(x, 2)}, {3, matrix(x, 3)}}; }

  SparseMatrix matrix(const Tensor& x, Index axis) const {
    const Window w = window(x, axis);
    const bool count_padding = integer("count_padding") != 0;
    return make_matrix(w.count, x.size(axis), [&](SparseMatrix& m, Index i) {
      const Index first = std::max<Index>(0, i * w.stride - w.before);
      const Index last = std::min(m.columns, i * w.stride - w.before + w.kernel);
      for (Index at = first; at < last; ++at)
        m.add(at, 1.0F / static_cast<float>(count_padding ? w.kernel : last - first));
    });
  }

 private:
  struct Window {
    Index kernel, stride, before, count;
  };

  Window window(const Tensor& x, Index axis) const {
    const Index kernel = tuple<2>("kernel", 1)[axis - 2];
    const Index stride = tuple<2>("stride", 1)[axis - 2];
    const auto padding = tuple<4>("padding", 0);
    const Index before = padding[axis - 2];
    const Index after = padding[axis];
    if (std::max(before, after) >= kernel) throw InputError("{}: the padding must be less than the kernel", name());
    const Index count = window_count(before + x.size(axis) + after, kernel, stride);
    if (count == 0)
      throw InputError("{}: a kernel of {} does not fit the shape {}", name(), kernel, to_string(x.shape()));
    return {kernel, stride, before, count};
  }
};

/// Has the same windows. Its second output, the maximum down the rows, serves the gradient.
class MaxPool final : public AveragePool {
 public:
  using AveragePool::AveragePool;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    const Shape shape = AveragePool::infer(inputs)[0];
    return {shape, {shape[0], shape[1], shape[2], inputs[0].size(3)}};
  }

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    const Tensor rows = maximum_along(inputs[0], 2, matrix(inputs[0], 2));
    return {maximum_along(rows, 3, matrix(rows, 3)), rows};
  }

  Tensors gradient(const Backward& b) const override {
    const Tensor& x = b.inputs[0];
    return {maximum_gradient_along(x, maximum_gradient_along(b.output.sibling(1), b.gradient, 3, matrix(x, 3)), 2,
                                   matrix(x, 2))};
  }
};

constexpr auto kMaxPool = OpType::of<MaxPool>("max_pool");
constexpr auto kAveragePool = OpType::of<AveragePool>("average_pool");

Attributes attributes_of(const Pooling& p) {
  const Pair stride = p.stride.value_or(p.kernel);
  return {{"kernel", numbers(p.kernel.y, p.kernel.x)},
          {"stride", numbers(stride.y, stride.x)},
          {"padding", numbers(p.padding.top, p.padding.left, p.padding.bottom, p.padding.right)},
          {"count_padding", numbers(p.count_padding)}};
}

}  // namespace

OpTypes pooling_ops() { return {kMaxPool, kAveragePool}; }

Tensor max_pool(const Tensor& x, const Pooling& pooling) { return kMaxPool({x}, attributes_of(pooling)); }
Tensor average_pool(const Tensor& x, const Pooling& pooling) { return kAveragePool({x}, attributes_of(pooling)); }
Tensor global_average_pool(const Tensor& x) { return mean(x, {.axes = {2, 3}}); }
Tensor global_max_pool(const Tensor& x) { return max(x, {.axes = {2, 3}}); }

}  // namespace shohin
