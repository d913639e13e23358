// Operators that give the same elements another shape or order.
#include "shohin/nn/onnx/broadcast.h"
#include "shohin/nn/onnx/operators.h"
#include "shohin/nn/onnx/transposes.h"
#include "shohin/ops/axes.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/rearrange.h"
#include "shohin/ops/reduce.h"

namespace shohin::onnx {
namespace {

Shape same(Call& call) { return call.shape(0); }

Shape reshaped(Call& call) {
  const Shape from = call.shape(0);
  Shape shape = call.wholes(1);
  const bool zero_copies = !call.flag("allowzero");
  for (std::size_t axis = 0; axis < std::min(from.size(), shape.size()); ++axis) {
    if (shape[axis] == 0 && zero_copies) shape[axis] = from[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = elements(from) / std::max<Index>(1, checked_size(shape));
  }
  if (checked_size(shape) == elements(from)) return shape;
  throw InputError("the shape {} cannot become {}", to_string(from), to_string(call.wholes(1)));
}

Shape flattened(Call& call) {
  const Shape from = call.shape(0);
  const Index axis = call.get<Index>("axis", 1) == std::ssize(from) ? std::ssize(from) : call.axis(std::ssize(from), 1);
  return {elements(std::span(from).first(axis)), elements(std::span(from).subspan(axis))};
}

std::vector<bool> marked(const Shape& axes, Index rank) {
  std::vector<bool> marks(rank);
  for (const Index axis : axes) marks[checked_axis(axis, rank)] = true;
  if (std::ranges::count(marks, true) != std::ssize(axes)) throw InputError("it names an axis twice");
  return marks;
}

Shape squeezed(Call& call) {
  const Shape from = call.shape(0);
  const Shape axes = call.list("axes", 1);
  const std::vector<bool> dropped = marked(axes, std::ssize(from));
  Shape shape;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (dropped[axis] && from[axis] != 1) throw InputError("axis {} of {} cannot be dropped", axis, to_string(from));
    if (axes.empty() ? from[axis] != 1 : !dropped[axis]) shape.push_back(from[axis]);
  }
  return shape;
}

Shape unsqueezed(Call& call) {
  const Shape from = call.shape(0);
  const Shape axes = call.list("axes", 1);
  Shape shape;
  for (auto next = from.begin(); const bool added : marked(axes, std::ssize(from) + std::ssize(axes)))
    shape.push_back(added ? 1 : *next++);
  return shape;
}

/// Exporters write the batch into a shape as a number. Copying the first axis instead frees it again.
template <Shape (*Target)(Call&)>
Tensors record_reshape(Call& call) {
  const Tensor x = call.tensor(0);
  Shape shape = Target(call);
  if (shape == x.shape()) return {x};
  if (x.rank() > 0 && !shape.empty() && shape[0] == x.size(0)) shape[0] = 0;
  return {reshape(x, shape)};
}

template <Shape (*Target)(Call&)>
Constant fold_reshape(Call& call) {
  const Constant& x = call.known(0);
  Constant reshaped = call.generate(x.type, Target(call), [&](Index i) { return x[i]; });
  reshaped.width = x.width;
  return reshaped;
}

template <Shape (*Target)(Call&)>
Operator reshaping(std::string_view type) {
  return {type, record_reshape<Target>, fold_reshape<Target>};
}

Shape order_of(Call& call) {
  Shape reversed = all_axes(std::ssize(call.shape(0)));
  std::ranges::reverse(reversed);
  return call.get<Shape>("perm", reversed);
}

Tensors record_transpose(Call& call) { return {permute(call.tensor(0), order_of(call))}; }
Constant fold_transpose(Call& call) { return call.permuted(call.known(0), order_of(call)); }

Shape expanded(Call& call) { return joint_shape(call.shape(0), call.wholes(1)); }

/// `broadcast_to` would fix the batch. A product with ones leaves free each axis that does not grow.
Tensors record_expand(Call& call) {
  const Tensor x = call.tensor(0);
  Shape grown = expanded(call);
  if (grown == x.shape()) return {x};
  for (Index axis = 1; axis <= x.rank(); ++axis) {
    if (Index& size = grown[grown.size() - axis]; size == x.size(-axis)) size = 1;
  }
  return {x * broadcast_to(scalar(1), grown)};
}

Constant fold_expand(Call& call) {
  const Shape shape = expanded(call);
  return call.generate(call.known(0).type, shape, spread(call.known(0), shape));
}

}  // namespace

Operators shape_operators() {
  return {{"Expand", record_expand, fold_expand},
          reshaping<flattened>("Flatten"),
          reshaping<same>("Identity"),
          reshaping<reshaped>("Reshape"),
          reshaping<squeezed>("Squeeze"),
          {"Transpose", record_transpose, fold_transpose},
          reshaping<unsqueezed>("Unsqueeze")};
}

}  // namespace shohin::onnx
