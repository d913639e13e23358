#include "shohin/ops/matmul.h"

#include "shohin/ops/chains.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

class Matmul final : public SavedOp {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& in) const override {
    check_inputs(in, 2, 2);
    for (const Tensor& factor : in) check_rank(factor, 2, "factors");
    const auto [ta, tb] = options();
    if (depth(in) != in[1].size(tb ? 1 : 0)) {
      throw InputError("matmul: the shapes {} and {} do not multiply", to_string(in[0].shape()),
                       to_string(in[1].shape()));
    }
    return {{in[0].size(ta ? 1 : 0), in[1].size(tb ? 0 : 1)}};
  }

  Index macs(const Node& node) const override { return elements(node.shapes[0]) * depth(node.inputs); }

  Tensors gradient(const Backward& backward) const override {
    const auto [ta, tb] = options();
    const Tensor& a = backward.inputs[0];
    const Tensor& b = backward.inputs[1];
    const Tensor& g = backward.gradient;
    return {ta ? matmul(b, g, {tb, true}) : matmul(g, b, {false, !tb}),
            tb ? matmul(g, a, {true, ta}) : matmul(a, g, {!ta, false})};
  }

  // The layout of a tensor with two axes is column-major.
  void emit(Launch& l) const override {
    const auto [ta, tb] = options();
    const Shape& shape = l.node().shapes[0];
    l.add(l.device().training_backend().prepare(kernels::MatrixProduct{shape[0], shape[1], depth(l.node().inputs), ta,
                                                                       tb, l.input(0), l.input(1), l.output(0)}));
  }

 private:
  MatmulOptions options() const { return {integer("transpose_a") != 0, integer("transpose_b") != 0}; }
  Index depth(const Tensors& in) const { return in[0].size(options().transpose_a ? 0 : 1); }
};

constexpr auto kMatmul = OpType::of<Matmul>("matmul");

}  // namespace

OpTypes matmul_ops() { return {kMatmul}; }

Tensor matmul(const Tensor& a, const Tensor& b, MatmulOptions options) {
  return kMatmul({a, b},
                 {{"transpose_a", numbers(options.transpose_a)}, {"transpose_b", numbers(options.transpose_b)}});
}

}  // namespace shohin
