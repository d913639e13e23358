// Operators that take parts of a tensor, or put parts together.
#include "shohin/nn/onnx/operators.h"
#include "shohin/ops/axes.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/rearrange.h"

namespace shohin::onnx {
namespace {

constexpr Index kLargestPadding = 1 << 14;

Index bounded(Index position) { return std::clamp(position, -kMaxElements, kMaxElements); }

/// These positions along an axis of `x`, which take the shape `as` in the result.
Constant take(Call& call, const Constant& x, Index axis, const Shape& positions, const Shape& as) {
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), as.begin(), as.end());
  const Index inner = elements(std::span(x.shape).subspan(axis + 1));
  const Index count = std::ssize(positions);
  return call.generate(x.type, shape, [&](Index i) {
    return x[(i / inner / count * x.shape[axis] + positions[i / inner % count]) * inner + i % inner];
  });
}

Shape gathered_positions(Call& call, Index size) {
  Shape positions = call.wholes(1);
  for (Index& position : positions) {
    if (position < -size || position >= size) throw InputError("an axis of {} has no position {}", size, position);
    if (position < 0) position += size;
  }
  return positions;
}

Constant fold_gather(Call& call) {
  const Constant& x = call.known(0);
  const Index axis = call.axis(std::ssize(x.shape), 0);
  return take(call, x, axis, gathered_positions(call, x.shape[axis]), call.shape(1));
}

Tensors gather(Call& call) {
  const Tensor x = call.tensor(0);
  const Index axis = call.axis(x.rank(), 0);
  if (!call.shape(1).empty()) throw InputError("Shohin gathers one position of data, not a list of them");
  const Index position = gathered_positions(call, x.size(axis))[0];
  Shape shape(axis, 0);
  shape.insert(shape.end(), x.shape().begin() + axis + 1, x.shape().end());
  return {reshape(slice(x, axis, {position, position + 1}), shape)};
}

/// By axis.
std::map<Index, SliceRange> ranges_of(Call& call) {
  const Shape starts = call.list("starts", 1);
  const Shape ends = call.list("ends", 2);
  Shape axes = call.list("axes", 3);
  if (axes.empty()) axes = all_axes(std::ssize(starts));
  const Shape steps = call.has(4) ? call.wholes(4) : Shape(starts.size(), 1);
  std::map<Index, SliceRange> ranges;
  for (std::size_t i = 0; i < std::min({starts.size(), ends.size(), axes.size(), steps.size()}); ++i) {
    if (steps[i] == 0) throw InputError("a step cannot be 0");
    ranges[checked_axis(axes[i], std::ssize(call.shape(0)))] = {bounded(starts[i]), bounded(ends[i]),
                                                                bounded(steps[i])};
  }
  if (ranges.empty() || ranges.size() != std::max({starts.size(), ends.size(), axes.size(), steps.size()}))
    throw InputError("it needs a start, an end and a step for each axis");
  return ranges;
}

Shape positions_of(const SliceRange& range, Index size) {
  const bool forward = range.step > 0;
  const auto place = [&](Index i, Index least) {
    return std::min(std::max(i < 0 ? i + size : i, least), forward ? size : size - 1);
  };
  const Index stop = place(range.stop, forward ? 0 : -1);
  Shape positions;
  for (Index i = place(range.start, 0); forward ? i < stop : i > stop; i += range.step) positions.push_back(i);
  return positions;
}

Constant fold_slice(Call& call) {
  Constant x = call.known(0);
  if (x.size() == 0) throw InputError("its input is empty");
  for (const auto& [axis, range] : ranges_of(call)) {
    const Shape positions = positions_of(range, x.shape[axis]);
    x = take(call, x, axis, positions, {std::ssize(positions)});
  }
  return x;
}

Tensors record_slice(Call& call) {
  Tensor x = call.tensor(0);
  for (const auto& [axis, range] : ranges_of(call)) {
    if (range.step < 0) throw InputError("Shohin slices data forwards only");
    const Tensor part = slice(x, axis, range);
    if (axis > 0 || part.shape() != x.shape()) x = part;  // Taking the whole batch must not fix its size.
  }
  return {x};
}

Tensors split(Call& call) {
  const Tensor x = call.tensor(0);
  const Index axis = call.axis(x.rank(), 0);
  call.require("num_outputs", call.outputs());
  Shape sizes = call.list("split", 1);
  if (sizes.empty()) {
    sizes.assign(call.outputs(), (x.size(axis) + call.outputs() - 1) / call.outputs());
    sizes.back() = x.size(axis) - (call.outputs() - 1) * sizes[0];
  }
  Tensors parts;
  Index start = 0;
  for (const Index size : sizes) {
    if (size < 1 || size > x.size(axis) - start) break;
    parts.push_back(slice(x, axis, {start, start + size}));
    start += size;
  }
  if (start == x.size(axis) && parts.size() == sizes.size()) return parts;
  throw InputError("an axis of {} cannot be split into {}", x.size(axis), to_string(sizes));
}

Tensors record_concat(Call& call) { return {concat(call.tensors(), call.axis(std::ssize(call.shape(0))))}; }

Constant fold_concat(Call& call) {
  Constant whole = call.known(0);
  const Index axis = call.axis(std::ssize(whole.shape));
  for (Index input = 1; input < call.inputs(); ++input) {
    const Constant& part = call.known(input);
    Shape shape = whole.shape;
    if (part.shape.size() == shape.size()) shape[axis] = part.shape[axis];
    if (part.shape != shape)
      throw InputError("the shapes {} and {} differ off axis {}", to_string(whole.shape), to_string(part.shape), axis);
    shape[axis] += whole.shape[axis];
    const Index left = elements(std::span(whole.shape).subspan(axis));
    const Index right = elements(std::span(part.shape).subspan(axis));
    whole = call.generate(whole.type, shape, [&](Index i) {
      const auto [row, column] = std::div(i, left + right);
      return column < left ? whole[row * left + column] : part[row * right + column - left];
    });
  }
  return whole;
}

/// Negative amounts crop.
Tensor padded(Tensor x, const Shape& axes, const Shape& amounts, Border border) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index before = amounts[i];
    const Index after = amounts[i + axes.size()];
    if (std::max(before, after) > kLargestPadding ||
        std::min(before, after) < (border == Border::zeros ? -kLargestPadding : 0))
      throw InputError("the pads {} are not supported", to_string(amounts));
    if (before > 0 || after > 0) x = pad(x, axes[i], std::max<Index>(before, 0), std::max<Index>(after, 0), border);
    if (before < 0 || after < 0) x = slice(x, axes[i], {std::max<Index>(-before, 0), after < 0 ? after : kMaxElements});
  }
  return x;
}

Tensors record_pad(Call& call) {
  const Tensor x = call.tensor(0);
  const auto border = static_cast<Border>(call.choice("mode", {"constant", "reflect", "edge"}));
  const Shape amounts = call.list("pads", 1);
  const Shape axes = call.has(3) ? call.wholes(3) : all_axes(x.rank());
  if (amounts.size() != 2 * axes.size())
    throw InputError("it needs two pads for each axis, not {}", to_string(amounts));
  const float value = call.has(2) ? call.scalar(2) : call.get<float>("value", 0);
  const Tensor y = padded(x, axes, amounts, border);
  if (value == 0 || border != Border::zeros) return {y};
  if (!std::isfinite(value)) throw InputError("padding with {} is not supported", value);
  const Tensor inside = padded(equal(x, x), axes, amounts, border);
  return {(1 - inside) * value + y};
}

}  // namespace

Operators part_operators() {
  return {{"Concat", record_concat, fold_concat},
          {"Gather", gather, fold_gather},
          {"Pad", record_pad},
          {"Slice", record_slice, fold_slice},
          {"Split", split}};
}

}  // namespace shohin::onnx
