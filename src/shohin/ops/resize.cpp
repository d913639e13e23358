#include "shohin/ops/resize.h"

#include <algorithm>

#include "shohin/ops/along_axis.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

SparseMatrix nearest(Index out, Index in) {
  return make_matrix(out, in, [&](SparseMatrix& m, Index i) { m.add(i * in / out); });
}

SparseMatrix bilinear(Index out, Index in) {
  return make_matrix(out, in, [&](SparseMatrix& m, Index i) {
    // Output centre i lies at this fraction of input pixels from the first centre.
    const Index numerator = std::clamp<Index>((2 * i + 1) * in - out, 0, 2 * out * (in - 1));
    const float beyond = static_cast<float>(numerator % (2 * out)) / static_cast<float>(2 * out);
    m.add(numerator / (2 * out), 1 - beyond);
    if (beyond > 0) m.add(numerator / (2 * out) + 1, beyond);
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
    const auto matrix = integer("bilinear") != 0 ? bilinear : nearest;
    // Columns are the dearer pass, so they go while there are still few rows.
    return {{3, matrix(shape[3], x.size(3))}, {2, matrix(shape[2], x.size(2))}};
  }
};

constexpr auto kResize = OpType::of<Resize>("resize");
constexpr auto kUpsample = OpType::of<Resize>("upsample");

Attributes attributes_of(Pair size, Interpolation how) {
  return {{"size", numbers(size.y, size.x)}, {"bilinear", numbers(how == Interpolation::bilinear)}};
}

}  // namespace

OpTypes resize_ops() { return {kResize, kUpsample}; }

Tensor resize(const Tensor& x, Pair size, Interpolation how) { return kResize({x}, attributes_of(size, how)); }
Tensor upsample(const Tensor& x, Pair factor, Interpolation how) { return kUpsample({x}, attributes_of(factor, how)); }

}  // namespace shohin
