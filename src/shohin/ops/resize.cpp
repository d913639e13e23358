#include "shohin/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "shohin/ops/along_axis.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

SparseMatrix matrix(Interpolation how, Index out, Index in) {
  return make_matrix(out, in, [&](SparseMatrix& m, Index i) {
    const double position = source_position(how, i, out, in);
    const auto first = static_cast<Index>(position);
    const auto beyond = static_cast<float>(position - static_cast<double>(first));
    m.add(first, 1 - beyond);
    if (beyond > 0) m.add(first + 1, beyond);
  });
}

class Resize final : public LinearOp {
 public:
  using LinearOp::LinearOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    const Tensor& x = inputs[0];
    check_rank(x, 4, "input");
    const auto [height, width] = tuple<2>("size", 1);
    if (name() == "resize") return {{x.size(0), x.size(1), height, width}};
    return {{x.size(0), x.size(1), x.size(2) * height, x.size(3) * width}};
  }

 private:
  std::vector<Factor> factors(const Tensor& x) const override {
    const Shape shape = infer({x})[0];
    const bool corners = has("corners") && integer("corners") != 0;
    const Interpolation how = integer("bilinear") == 0 ? Interpolation::nearest
                              : corners                ? Interpolation::corners
                                                       : Interpolation::bilinear;
    // Columns are the dearer pass, so they go while there are still few rows.
    return {{3, matrix(how, shape[3], x.size(3))}, {2, matrix(how, shape[2], x.size(2))}};
  }
};

constexpr auto kResize = OpType::of<Resize>("resize");
constexpr auto kUpsample = OpType::of<Resize>("upsample");

Attributes attributes_of(Pair size, Interpolation how) {
  return {{"size", numbers(size.y, size.x)},
          {"bilinear", numbers(how != Interpolation::nearest)},
          {"corners", numbers(how == Interpolation::corners)}};
}

}  // namespace

OpTypes resize_ops() { return {kResize, kUpsample}; }

double source_position(Interpolation how, Index i, Index out, Index in) {
  const auto ratio = [](Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); };
  if (how == Interpolation::nearest) return std::floor(ratio(i * in, out));
  if (how == Interpolation::corners) return ratio(i * (in - 1), std::max<Index>(1, out - 1));
  return ratio(std::clamp<Index>((2 * i + 1) * in - out, 0, 2 * out * (in - 1)), 2 * out);
}

Tensor resize(const Tensor& x, Pair size, Interpolation how) { return kResize({x}, attributes_of(size, how)); }
Tensor upsample(const Tensor& x, Pair factor, Interpolation how) { return kUpsample({x}, attributes_of(factor, how)); }

}  // namespace shohin
