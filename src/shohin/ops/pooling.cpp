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
      const Index start = i * w.stride - w.before;
      const auto taps_before = [&](Index end) {
        return std::clamp<Index>((end - start + w.dilation - 1) / w.dilation, 0, w.kernel);
      };
      const Index first = taps_before(0);
      const Index last = taps_before(m.columns);
      const Index divisor = count_padding ? taps_before(m.columns + w.after) : last - first;
      for (Index tap = first; tap < last; ++tap) m.add(start + tap * w.dilation, 1.0F / static_cast<float>(divisor));
    });
  }

 private:
  struct Window {
    Index kernel, stride, dilation, before, after, count;
  };

  Window window(const Tensor& x, Index axis) const {
    const auto padding = tuple<4>("padding", 0);
    Window w{.kernel = tuple<2>("kernel", 1)[axis - 2],
             .stride = tuple<2>("stride", 1)[axis - 2],
             .dilation = has("dilation") ? tuple<2>("dilation", 1)[axis - 2] : 1,
             .before = padding[axis - 2],
             .after = padding[axis]};
    const Index size = x.size(axis);
    const Index extent = (w.kernel - 1) * w.dilation + 1;
    if (std::max(w.before, w.after) >= extent) throw InputError("{}: the padding must be less than the kernel", name());
    const Index overhang = has("round_up") && integer("round_up") != 0 ? w.stride - 1 : 0;
    w.count = window_count(w.before + size + std::min(w.after + overhang, extent - 1), extent, w.stride);
    if (w.count == 0 || (w.kernel > 1 && w.dilation > size))  // A window could then miss the image.
      throw InputError("{}: a kernel of {} does not fit the shape {}", name(), extent, to_string(x.shape()));
    return w;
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
          {"count_padding", numbers(p.count_padding)},
          {"dilation", numbers(p.dilation.y, p.dilation.x)},
          {"round_up", numbers(p.round_up)}};
}

}  // namespace

OpTypes pooling_ops() { return {kMaxPool, kAveragePool}; }

Tensor max_pool(const Tensor& x, const Pooling& pooling) { return kMaxPool({x}, attributes_of(pooling)); }
Tensor average_pool(const Tensor& x, const Pooling& pooling) { return kAveragePool({x}, attributes_of(pooling)); }
Tensor global_average_pool(const Tensor& x) { return mean(x, {.axes = {2, 3}}); }
Tensor global_max_pool(const Tensor& x) { return max(x, {.axes = {2, 3}}); }

}  // namespace shohin
