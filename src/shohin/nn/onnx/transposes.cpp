#include "shohin/nn/onnx/transposes.h"

#include "shohin/core/op.h"
#include "shohin/core/parameter.h"
#include "shohin/ops/axes.h"
#include "shohin/ops/rearrange.h"

namespace shohin::onnx {
namespace {

/// The order of the transpose that made `x`, or nothing.
Shape pending_order(const Tensor& x) {
  const auto& op = x.node().op;
  if (!op || op->name() != "transpose") return {};
  const std::vector<double> order = op->attributes().value().at("order");
  return {order.begin(), order.end()};
}

}  // namespace

Tensor permute(const Tensor& x, const Shape& order) {
  if (order == all_axes(x.rank())) return x;
  Tensor direct = transpose(x, order);
  const Shape first = pending_order(x);
  if (first.empty()) return direct;
  Shape both = order;
  for (Index& axis : both) axis = first[axis];
  return permute(x.node().inputs[0], both);
}

Tensor before_transpose(const Tensors& operands, const Elementwise& op) {
  Shape order;
  for (const Tensor& t : operands) order = order.empty() ? pending_order(t) : order;
  if (order.empty()) return op(operands);
  Tensors sources;
  for (const Tensor& t : operands) {
    if (pending_order(t) == order) {
      sources.push_back(t.node().inputs[0]);
    } else if (Parameter::from(t) && t.rank() <= 1) {
      sources.push_back(t.elements() == 1 ? t : along_axis(t, order.back(), std::ssize(order)));
    } else {
      return op(operands);
    }
  }
  return permute(op(sources), order);
}

Tensor on_last_axis(const Tensor& x, const std::function<Tensor(const Tensor&)>& op) {
  Shape order = all_axes(x.rank());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return permute(op(permute(x, order)), inverse(order));
}

Tensor along_axis(const Tensor& vector, Index axis, Index rank) {
  Shape shape(std::max<Index>(1, rank - axis), 1);
  shape[0] = -1;
  return shape.size() == 1 && vector.rank() == 1 ? vector : reshape(vector, shape);
}

}  // namespace shohin::onnx
