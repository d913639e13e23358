#include "shohin/core/graph.h"
#include "shohin/nn/layers.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

/// A random network in which tensors have any number of consumers.
class RandomGraph {
 public:
  explicit RandomGraph(std::uint64_t seed) : random_(seed, "graph"), scope_(seed) {
    const Index batch = std::array{1, 2, 3, 8, 16}.at(random_.integer(0, 4));
    tensors.push_back(scope_.uniform("x", {batch, 4, random_.integer(4, 9), random_.integer(4, 9)}, 1));
    for (Index i = 0, count = random_.integer(5, 40); i < count; ++i) tensors.push_back(random_op(scope_ / i));
    for (const Tensor& t : {tensors.back(), pick(), pick()}) {
      const Tensor term = mean(t * constant(t.shape(), random_.uniforms(t.elements(), -1, 1)));
      loss = loss ? loss + term : term;
    }
  }

  Tensors tensors;
  Tensor loss;

 private:
  /// Mostly the newest, so that long chains arise.
  Tensor pick() { return random_.coin() ? tensors.back() : tensors[random_.integer(0, std::ssize(tensors) - 1)]; }

  /// Another tensor that `x` broadcasts with.
  Tensor partner(const Scope& s, const Tensor& x) {
    switch (random_.integer(0, 7)) {
      case 0: return s.uniform("scalar", {}, 1);
      case 1: return sigmoid(s.uniform("channel", {x.size(1), 1, 1}, 1));
      case 2: return mean(x, {{2, 3}, true});
      default: break;
    }
    Tensors alike;
    std::ranges::copy_if(tensors, std::back_inserter(alike), [&](const Tensor& t) { return t.shape() == x.shape(); });
    return alike[random_.integer(0, std::ssize(alike) - 1)];
  }

  Tensor random_op(const Scope& s) {
    const Tensor x = pick();
    // Starting values of 1 and 0 would hide a missing scale or shift.
    const auto norm = [&](const Tensor& y) {
      s.uniform("weight", {y.size(1)}, 1);
      s.uniform("bias", {y.size(1)}, 1);
      return batch_norm(s, y, {.epsilon = 0.01F});
    };
    switch (random_.integer(0, 19)) {
      case 0: return conv(s, x, 4, {.bias = random_.coin()});
      case 1: return norm(conv(s / "conv", x, 4, {.kernel = 3}));
      case 2: return depthwise(s, x, {.kernel = 3, .dilation = random_.integer(1, 2)});
      case 3:
        return slice(slice(transposed_conv(s / "up", conv(s, x, 3, {.stride = 2}), 4, {.kernel = 3, .stride = 2}), 2,
                           {0, x.size(2)}),
                     3, {0, x.size(3)});
      case 4:
      case 5: return norm(x);
      case 6:
      case 7: return relu(x);
      case 8: return relu6(x);
      case 9: return silu(x);
      case 10: return sigmoid(x);
      case 11:
      case 12:
      case 13: return x + partner(s, x);
      case 14: return partner(s, x) - x;
      case 15: return x * sigmoid(partner(s, x));
      case 16: return x.size(1) > 8 ? slice(x, 1, {1, 5}) : concat({x, pick()});
      case 17: return max_pool(x, {3, 1, 1});
      case 18: return average_pool(x, {3, 1, 1});
      default: return dropout(s, x, 0.2F);
    }
  }

  Random random_;
  Scope scope_;
};

TEST_CASE("random graphs give the same values and gradients fused as unfused") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const RandomGraph graph(seed);
    Tensors weights;
    for (const Parameter& p : parameters_of({graph.loss})) {
      if (p.trainable()) weights.push_back(p);
    }
    Tensors outputs = grad(graph.loss, weights);
    outputs.push_back(graph.loss);
    outputs.push_back(graph.tensors.back());
    // With every value as an output, no memory is reused either.
    Tensors everything = outputs;
    std::ranges::copy(ancestors(outputs), std::back_inserter(everything));

    const DevicePtr& device = all_devices()[seed % all_devices().size()];
    const Mode mode = seed % 4 == 0 ? Mode::inference : Mode::training;
    const std::vector<Floats> unfused = eval_all(device, everything, {.mode = mode, .fuse = false});
    const std::vector<Floats> fused = eval_all(device, outputs, {.mode = mode});
    const double tolerance = 5 * tolerance_on(device);
    for (std::size_t i = 0; i < outputs.size(); ++i) CHECK(error_of(fused[i], unfused[i], 0.01) < tolerance);

    // Without gradients, values have fewer consumers, and other fusions apply.
    const Floats alone = eval(graph.tensors.back(), mode, device);
    CHECK(error_of(alone, unfused[outputs.size() - 1], 0.01) < tolerance);
  }
}

TEST_CASE("layers of one image apply a ReLU before them, and a shift, a sum and a clamp behind them") {
  const Scope s(1);
  // Ribbons of one vector and of many, strips with a ragged end, and products with the targets in the lanes.
  for (const Shape& shape : {Shape{1, 70, 1, 1}, {1, 90, 2, 2}, {1, 130, 7, 7}, {1, 20, 19, 21}}) {
    const Scope own = s / shape[1];
    const Tensor x = own.uniform("x", shape, 9);
    const Tensor z = own.uniform("z", shape, 3);
    const Tensors outputs{relu6(depthwise(own / "small", relu(x), {.kernel = 3, .bias = true}) + z),
                          relu6(depthwise(own / "large", relu(x), {.kernel = 5, .bias = true}) + z),
                          relu6(conv(own / "dense", x, shape[1], {.bias = true}) + z)};
    for (const DevicePtr& device : all_devices()) {
      INFO(to_string(shape), " on ", device->description());
      const std::vector<Floats> fused = eval_all(device, outputs, {});
      const std::vector<Floats> unfused = eval_all(device, outputs, {.fuse = false});
      for (std::size_t i = 0; i < outputs.size(); ++i) CHECK(error_of(fused[i], unfused[i], 1) < tolerance_on(device));
    }
  }
}

std::size_t kernels_for(const Tensors& outputs, Mode mode) {
  return compile(open_cpu(), outputs, {.mode = mode}).kernel_count();
}

TEST_CASE("in inference a convolution takes batch norm, a residual sum and an activation with it") {
  const Scope s;
  const Tensor x = input("x", {1, 8, 6, 6});
  // Packing the weights, batch norm's coefficients, and the convolution.
  CHECK(kernels_for({relu(conv_bn(s, x, 8) + x)}, Mode::inference) == 3);
}

TEST_CASE("batch norm is folded into the convolution before it, unless something else reads that") {
  const Scope s;
  const Tensor x = input("x", {1, 8, 6, 6});
  const Tensor y = conv(s / "conv", x, 8, {.bias = true});
  const auto convolutions_for = [&](const Tensors& outputs) {
    Plan plan = compile(open_cpu(), outputs);
    plan.set(x, Floats(x.elements(), 1));
    Index macs = 0;
    for (const Plan::WaveTime& wave : plan.profile()) macs += wave.macs;
    return macs / (8 * x.elements());
  };
  CHECK(convolutions_for({batch_norm(s / "bn", y)}) == 1);
  CHECK(convolutions_for({batch_norm(s / "bn", y), y}) == 1);
  Plan plan = compile(open_cpu(), {batch_norm(s / "bn", y)});
  plan.set(x, Floats(x.elements(), 1));
  CHECK(plan.profile()[0].ops == "convolve > affine");  // Not one for the bias and one for the norm.
}

TEST_CASE("in training batch norm and its activation make no pass of their own over a tensor") {
  const Scope s;
  const Tensor x = input("x", {16, 8, 6, 6});
  const Tensor loss = sum(conv(s / "last", relu6(conv_bn(s / "first", x, 8, {.kernel = 3})), 1));
  Plan plan = compile(open_cpu(), grad(loss, {s.parameters()[4]}), {.mode = Mode::training});
  REQUIRE(s.parameters()[4].name() == "first.conv.weight");
  plan.set(x, Floats(x.elements(), 1));
  std::vector<std::string> passes;
  for (const Plan::WaveTime& wave : plan.profile()) {
    if (wave.shape == x.shape()) passes.push_back(wave.ops);
  }
  CHECK(passes == std::vector<std::string>{"convolve > moments", "convolve > slope > sums"});
}

TEST_CASE("producers write straight into a concatenation") {
  const Scope s;
  const Tensor x = input("x", {4, 3, 5, 5});
  const Tensors parts{conv(s / "a", x, 2), conv(s / "b", x, 5)};
  CHECK(kernels_for({concat(parts)}, Mode::inference) == kernels_for(parts, Mode::inference));
}

TEST_CASE("an activation on a concatenation is applied by the producers of its parts") {
  const Scope s;
  const Tensor x = input("x", {4, 3, 5, 5});
  const Tensors parts{conv(s / "a", x, 2), conv(s / "b", x, 5)};
  const Tensor whole = concat(parts);
  CHECK(kernels_for({relu(whole), relu(whole)}, Mode::inference) == kernels_for(parts, Mode::inference));
}

TEST_CASE("equal nodes are computed once") {
  const Tensor x = input("x", {4, 3, 6, 6});
  CHECK(kernels_for({max_pool(x), max_pool(x)}, Mode::inference) == kernels_for({max_pool(x)}, Mode::inference));
}

TEST_CASE("small parallel branches share their waves") {
  const Scope s(1);
  const Tensor x = input("x", {1, 8, 8, 8});
  const auto branch = [&](Index i) { return conv(s / i / 3, conv(s / i / 2, conv(s / i / 1, x, 8), 8), 8); };
  const auto waves_for = [&](const Tensors& outputs) {
    Plan plan = compile(open_cpu(), outputs);
    plan.set(x, Floats(x.elements()));
    return plan.profile().size();
  };
  CHECK(waves_for({branch(1), branch(2), branch(3)}) == waves_for({branch(1)}));
}

TEST_CASE("a chain of layers needs memory for a few of its tensors, however deep it is") {
  const Scope s;
  const Tensor x = input("x", {16, 8, 64, 64});
  Tensor y = x;
  for (Index i = 0; i < 30; ++i) y = relu(depthwise(s / i, y));
  CHECK(compile(open_cpu({.threads = 1}), {y}).memory_bytes() < 3.5 * x.elements() * sizeof(float));
}

}  // namespace
}  // namespace shohin::test
