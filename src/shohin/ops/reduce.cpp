#include "shohin/ops/reduce.h"

#include <algorithm>
#include <numeric>

#include "shohin/ops/along_axis.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/per_channel.h"
#include "shohin/ops/rearrange.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

SparseMatrix ones(Index rows, Index columns) {
  return make_matrix(rows, columns, [](SparseMatrix& m, Index /*row*/) {
    for (Index column = 0; column < m.columns; ++column) m.add(column);
  });
}

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

/// Axes in the order in which to reduce them: the batch comes last, since it needs a change of layout.
Shape reduction_order(Index rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (rank > 1) std::swap(axes[0], axes[1]);
  if (rank > 2) std::rotate(axes.begin(), axes.begin() + 2, axes.end());
  return axes;
}

class Reduction : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    if (integer("keep_axes") != 0) return {kept_shape(inputs[0])};
    const std::vector<bool> reduced = reduced_axes(inputs[0]);
    Shape shape;
    for (Index axis = 0; axis < inputs[0].rank(); ++axis) {
      if (!reduced[axis]) shape.push_back(inputs[0].size(axis));
    }
    return {shape};
  }

 protected:
  std::vector<bool> reduced_axes(const Tensor& x) const {
    const Shape axes = integers("axes");
    std::vector<bool> reduced(x.rank(), axes.empty());
    for (const Index axis : axes) reduced[x.checked_axis(axis)] = true;
    return reduced;
  }

  Shape kept_shape(const Tensor& x) const {
    const std::vector<bool> reduced = reduced_axes(x);
    Shape shape = x.shape();
    for (Index axis = 0; axis < x.rank(); ++axis) shape[axis] = reduced[axis] ? 1 : shape[axis];
    return shape;
  }

  /// The axes that have something to reduce.
  Shape axes_to_reduce(const Tensor& x) const {
    Shape axes = reduction_order(x.rank());
    std::erase_if(axes, [&, kept = kept_shape(x)](Index axis) { return kept[axis] == x.size(axis); });
    return axes;
  }
};

class SumOrMean final : public Reduction {
  static constexpr Index kShortRun = 256;  // A chain would take longer to start on each channel than to sum it.

 public:
  using Reduction::Reduction;

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    Tensor x = inputs[0];
    const Shape kept = kept_shape(x);
    const bool by_channel = x.rank() >= 2 && elements(kept) == kept[1];
    if (const Index run = by_channel ? x.elements() / x.size(1) : 0;
        run > 1 && run <= kShortRun && kept[1] > 1 && x.size(0) == 1) {
      x = reshape(multiply_along(reshape(x, {1, kept[1], run}), 2, ones(1, run)), {kept[1]});
    } else if (by_channel) {  // A chain can gather these on its way.
      x = channel_sums(x).plain;
      if (kept[1] == 1) x = multiply_along(x, 0, ones(1, x.size(0)));
    } else {
      for (const Index axis : axes_to_reduce(x)) x = multiply_along(x, axis, ones(1, x.size(axis)));
    }
    return {reshape(averaged(x, inputs[0]), infer(inputs)[0])};
  }

  Tensors gradient(const Backward& b) const override {
    const Tensor& x = b.inputs[0];
    return {broadcast_to(reshape(averaged(b.gradient, x), kept_shape(x)), x.shape())};
  }

 private:
  Tensor averaged(const Tensor& sums, const Tensor& x) const {
    return name() == "sum" ? sums : sums * (static_cast<float>(sums.elements()) / static_cast<float>(x.elements()));
  }
};

class Max final : public Reduction {
 public:
  using Reduction::Reduction;

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    return {reshape(stages(inputs[0]).back(), infer(inputs)[0])};
  }

  Tensors gradient(const Backward& b) const override {
    const Shape axes = axes_to_reduce(b.inputs[0]);
    const Tensors partial = stages(b.inputs[0]);
    Tensor g = reshape(b.gradient, partial.back().shape());
    for (std::size_t i = axes.size(); i-- > 0;)
      g = maximum_gradient_along(partial[i], g, axes[i], ones(1, partial[i].size(axes[i])));
    return {g};
  }

 private:
  /// `x`, and what is left of it after each axis.
  Tensors stages(const Tensor& x) const {
    Tensors partial{x};
    for (const Index axis : axes_to_reduce(x))
      partial.push_back(maximum_along(partial.back(), axis, ones(1, x.size(axis))));
    return partial;
  }
};

class BroadcastTo final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    const Shape shape = integers("shape", 1);
    if (broadcast_shape(inputs[0].shape(), shape) != shape) {
      throw InputError("broadcast_to: the shape {} does not broadcast to {}", to_string(inputs[0].shape()),
                       to_string(shape));
    }
    return {shape};
  }

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    const Shape shape = integers("shape");
    const Shape axes = reduction_order(std::ssize(shape));
    Tensor x = reshape(inputs[0], with_rank(inputs[0].shape(), shape.size()));
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      if (x.size(*axis) != shape[*axis]) x = multiply_along(x, *axis, ones(shape[*axis], 1));
    }
    return {x};
  }

  Tensors gradient(const Backward& b) const override { return {sum_to(b.gradient, b.inputs[0].shape())}; }
};

constexpr auto kSum = OpType::of<SumOrMean>("sum");
constexpr auto kMean = OpType::of<SumOrMean>("mean");
constexpr auto kMax = OpType::of<Max>("max");
constexpr auto kBroadcastTo = OpType::of<BroadcastTo>("broadcast_to");

Attributes attributes_of(const Reduce& r) { return {{"axes", numbers(r.axes)}, {"keep_axes", numbers(r.keep_axes)}}; }

}  // namespace

OpTypes reduce_ops() { return {kSum, kMean, kMax, kBroadcastTo}; }

Tensor sum(const Tensor& x, const Reduce& reduce) { return kSum({x}, attributes_of(reduce)); }
Tensor mean(const Tensor& x, const Reduce& reduce) { return kMean({x}, attributes_of(reduce)); }
Tensor max(const Tensor& x, const Reduce& reduce) { return kMax({x}, attributes_of(reduce)); }

std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  const std::size_t rank = std::max(a.size(), b.size());
  Shape shape = with_rank(a, rank);
  const Shape other = with_rank(b, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis]) return std::nullopt;
  }
  return shape;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : kBroadcastTo({x}, {{"shape", numbers(shape)}});
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (broadcast_shape(shape, x.shape()) != x.shape()) {
    throw InputError("sum_to: the shape {} does not broadcast to {}", to_string(shape), to_string(x.shape()));
  }
  const Shape aligned = with_rank(shape, x.rank());
  Shape axes;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (aligned[axis] != x.size(axis)) axes.push_back(axis);
  }
  return reshape(axes.empty() ? x : sum(x, {.axes = axes, .keep_axes = true}), shape);
}

}  // namespace shohin
