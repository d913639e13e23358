#include "shohin/ops/rearrange.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "shohin/ops/along_axis.h"
#include "shohin/ops/axes.h"
#include "shohin/ops/chains.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

/// Whether a range of this axis is one piece of memory.
bool is_outermost(const Tensor& x, Index axis) { return axis == (x.rank() == 1 ? 0 : 1); }

/// Element i of the result is element `source(i)` of `x`, both counted row-major.
template <class Source>
Tensor rearranged(const Tensor& x, const Shape& shape, const Device& device, Source source) {
  std::vector<std::int32_t> position(x.elements());
  std::vector<std::int32_t> origin(x.elements());
  Layout(x.shape(), device.lanes()).for_each([&](Index row_major, Index physical) {
    position[row_major] = static_cast<std::int32_t>(physical);
  });
  Layout(shape, device.lanes()).for_each([&](Index row_major, Index physical) {
    origin[physical] = position[source(row_major)];
  });
  // Elements that stay together move as one run, in whole vectors and with one entry of the matrix.
  Index run = x.elements();
  for (Index i = 1; i < x.elements() && run > 1; ++i) {
    if (origin[i] != origin[i - 1] + 1) run = std::gcd(run, std::gcd<Index>(i, origin[i]));
  }
  const Index runs = x.elements() / run;
  if (runs == 1) return view(x, shape);
  SparseMatrix moves = make_matrix(runs, runs, [&](SparseMatrix& m, Index i) { m.add(origin[i * run] / run); });
  return view(multiply_along(view(x, {1, runs, run}), 1, std::move(moves)), shape);
}

class Reshape final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    const Tensor& x = inputs[0];
    const Shape wanted = integers("shape", -1);
    Shape shape = wanted;
    for (Index axis = 0; axis < std::min(std::ssize(shape), x.rank()); ++axis) {
      if (shape[axis] == 0) shape[axis] = x.size(axis);
    }
    const auto open = std::ranges::find(shape, -1);
    if (open != shape.end()) *open = 1;
    check_shape(shape, name());
    if (open != shape.end()) *open = x.elements() / elements(shape);
    if (elements(shape) != x.elements()) {
      throw InputError("reshape: the shape {} cannot become {}", to_string(x.shape()), to_string(wanted));
    }
    return {shape};
  }

  Tensors gradient(const Backward& b) const override { return {reshape(b.gradient, b.inputs[0].shape())}; }

  Tensors expand(const Tensors& inputs, Expansion& expansion) const override {
    const Tensor& x = inputs[0];
    const Shape shape = infer(inputs)[0];
    if (shape == x.shape()) return {x};
    const Layout from(x.shape(), expansion.device().lanes());
    const Layout to(shape, expansion.device().lanes());
    if (from == to || (from.is_row_major() && to.is_row_major())) return {view(x, shape)};
    return {rearranged(x, shape, expansion.device(), std::identity())};
  }
};

class Transpose final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    Shape shape = integers("order");
    if (!std::ranges::is_permutation(shape, all_axes(inputs[0].rank()))) {
      throw InputError("transpose: {} is no order of the axes of {}", to_string(shape), to_string(inputs[0].shape()));
    }
    for (Index& size : shape) size = inputs[0].size(size);
    return {shape};
  }

  Tensors gradient(const Backward& b) const override { return {transpose(b.gradient, inverse(integers("order")))}; }

  Tensors expand(const Tensors& inputs, Expansion& expansion) const override {
    const Tensor& x = inputs[0];
    const Shape shape = infer(inputs)[0];
    Shape strides = integers("order");
    for (Index& stride : strides) stride = elements(std::span(x.shape()).subspan(stride + 1));
    return {rearranged(x, shape, expansion.device(), [&](Index i) { return strided_offset(i, shape, strides); })};
  }
};

class Slice final : public LinearOp {
 public:
  using LinearOp::LinearOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    const Taken taken = resolve(inputs[0]);
    Shape shape = inputs[0].shape();
    shape[taken.axis] = taken.count;
    return {shape};
  }

  Tensors expand(const Tensors& inputs, Expansion& expansion) const override {
    const Tensor& x = inputs[0];
    const Taken taken = resolve(x);
    if (taken.step > 1 || !is_outermost(x, taken.axis)) return LinearOp::expand(inputs, expansion);
    return {view(x, infer(inputs)[0], taken.start * x.elements() / x.size(taken.axis))};
  }

 private:
  struct Taken {
    Index axis, start, step, count;
  };

  Taken resolve(const Tensor& x) const {
    const Index axis = x.checked_axis(integer("axis"));
    const Index size = x.size(axis);
    const auto position = [&](Index i) { return std::clamp<Index>(i < 0 ? i + size : i, 0, size); };
    const Index start = position(integer("start"));
    const Index step = integer("step", 1);
    return {axis, start, step, std::max<Index>(0, position(integer("stop")) - start + step - 1) / step};
  }

  std::vector<Factor> factors(const Tensor& x) const override {
    const Taken t = resolve(x);
    return {
        {t.axis, make_matrix(t.count, x.size(t.axis), [&](SparseMatrix& m, Index i) { m.add(t.start + i * t.step); })}};
  }
};

class Pad final : public LinearOp {
 public:
  using LinearOp::LinearOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    Shape shape = inputs[0].shape();
    Index& size = shape[inputs[0].checked_axis(integer("axis"))];
    if (name() == "reflect_pad" && std::max(integer("before"), integer("after")) >= size)
      throw InputError("reflect_pad: the padding must be less than the axis of {}", to_string(shape));
    size += integer("before", 0) + integer("after", 0);
    return {shape};
  }

 private:
  std::vector<Factor> factors(const Tensor& x) const override {
    const Index axis = x.checked_axis(integer("axis"));
    const Index before = integer("before");
    return {{axis, make_matrix(infer({x})[0][axis], x.size(axis), [&](SparseMatrix& m, Index i) {
               const Index at = i - before;
               const Index nearest = std::clamp<Index>(at, 0, m.columns - 1);
               if (at == nearest || name() != "pad") m.add(name() == "reflect_pad" ? 2 * nearest - at : nearest);
             })}};
  }
};

class Concat final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& parts) const override {
    check_inputs(parts, std::max<std::size_t>(1, parts.size()), parts.size());
    const Index axis = parts[0].checked_axis(integer("axis"));
    Shape shape = parts[0].shape();
    Index total = 0;
    for (const Tensor& part : parts) {
      if (part.rank() == std::ssize(shape)) total += shape[axis] = part.size(axis);
      if (part.shape() != shape) {
        throw InputError("concat: the shapes {} and {} differ off axis {}", to_string(parts[0].shape()),
                         to_string(part.shape()), axis);
      }
    }
    shape[axis] = total;
    return {shape};
  }

  Tensors gradient(const Backward& b) const override {
    const Index axis = integer("axis");
    Tensors gradients;
    Index start = 0;
    for (const Tensor& part : b.inputs) {
      gradients.push_back(slice(b.gradient, axis, {start, start + part.size(axis)}));
      start += part.size(axis);
    }
    return gradients;
  }

  Tensors expand(const Tensors& parts, Expansion& expansion) const override {
    const Index axis = parts[0].checked_axis(integer("axis"));
    if (is_outermost(parts[0], axis)) return {};
    const Shape shape = infer(parts)[0];
    Index grain = axis == 0 ? 1 : 0;  // Positions that stay together move as one run, in whole vectors.
    for (const Tensor& part : parts) grain = std::gcd(grain, part.size(axis));
    const Index run =
        grain * elements(std::span(shape).subspan(axis + 1)) * Layout(shape, expansion.device().lanes()).lanes;
    Tensor whole;
    Index start = 0;
    for (const Tensor& part : parts) {
      const Index size = part.size(axis) / grain;
      const Index after = shape[axis] / grain - start - size;
      const Tensor padded = axis == 0 ? pad(part, 0, start, after)
                                      : pad(view(part, {1, part.elements() / size / run, size, run}), 2, start, after);
      whole = whole ? whole + padded : padded;
      start += size;
    }
    return {axis == 0 ? whole : view(whole, shape)};
  }

  Traits traits() const override { return {.role = Traits::Role::concat, .chained = kAllInputs}; }

  void emit(Launch& launch) const override {
    float* place = launch.output(0);
    for (std::size_t i = 0; i < launch.step().inputs.size(); ++i) {
      const Layout layout = launch.input_layout(i);
      if (!launch.step().inputs[i].is_plain() || launch.input(i) != place) {
        launch.add(launch.device().backend().prepare(
            kernels::Map{layout.channels, layout.run(), source_of(launch, i), {.data = place}}));
      }
      place += layout.size();
    }
  }
};

constexpr auto kReshape = OpType::of<Reshape>("reshape");
constexpr auto kSlice = OpType::of<Slice>("slice");
constexpr auto kTranspose = OpType::of<Transpose>("transpose");
// In the order of Border.
constexpr std::array kPads{OpType::of<Pad>("pad"), OpType::of<Pad>("reflect_pad"), OpType::of<Pad>("edge_pad")};
constexpr auto kConcat = OpType::of<Concat>("concat");

}  // namespace

OpTypes rearrange_ops() { return {kReshape, kSlice, kTranspose, kPads[0], kPads[1], kPads[2], kConcat}; }

Tensor reshape(const Tensor& x, const Shape& shape) { return kReshape({x}, {{"shape", numbers(shape)}}); }

Tensor slice(const Tensor& x, Index axis, SliceRange range) {
  return kSlice({x}, {{"axis", numbers(axis)},
                      {"start", numbers(range.start)},
                      {"stop", numbers(range.stop)},
                      {"step", numbers(range.step)}});
}

Tensor transpose(const Tensor& x, const Shape& order) { return kTranspose({x}, {{"order", numbers(order)}}); }

Tensor pad(const Tensor& x, Index axis, Index before, Index after, Border border) {
  return kPads.at(static_cast<std::size_t>(border))(
      {x}, {{"axis", numbers(axis)}, {"before", numbers(before)}, {"after", numbers(after)}});
}

Tensor concat(const Tensors& parts, Index axis) { return kConcat(parts, {{"axis", numbers(axis)}}); }

}  // namespace shohin
