#include "shohin/core/blueprint.h"
#include "shohin/core/graph.h"
#include "shohin/nn/layers.h"
#include "shohin/ops/gradient.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

TEST_CASE("a plan is replayed on new inputs, and keeps those that are not set again") {
  const Tensor a = input("a", {2, 2});
  const Tensor b = input("b", {});
  const Tensor y = a * b + a;
  Plan plan = compile(open_cpu(), {y});
  plan.set(a, Floats{1, 2, 3, 4});
  for (const float factor : {2.0F, -1.0F}) {
    plan.set(b, factor);
    plan.run();
    CHECK(plan.get(y) == Floats{factor + 1, 2 * factor + 2, 3 * factor + 3, 4 * factor + 4});
  }
}

TEST_CASE("a large depthwise result is computed again for the backward pass, with the same gradients") {
  constexpr int kLayers = 8;
  Random random(0, "separable");
  const Parameter images = random_parameter(random, {16, 8, 32, 32});
  Tensors weights;
  for (int i = 0; i < kLayers; ++i)
    weights.insert(weights.end(), {random_parameter(random, {8, 1, 3, 3}), random_parameter(random, {8, 8, 1, 1})});
  const auto memory_and_gradient = [&](bool keeps) {
    Tensor x = images;
    for (std::size_t i = 0; i < weights.size(); i += 2) {
      const Tensor spread = convolution(x, weights[i], {}, {.padding = 1, .groups = 8});
      x = convolution(keeps ? spread * 1 : spread, weights[i + 1]);  // With an op between them, it is kept.
    }
    const Tensors gradients = grad(mean(x * images), weights);
    Plan plan = compile(open_cpu(), gradients, {.mode = Mode::training});
    plan.run();
    return std::pair(plan.memory_bytes(), plan.get(gradients[1]));
  };
  const auto [kept_bytes, expected] = memory_and_gradient(true);
  const auto [bytes, actual] = memory_and_gradient(false);
  CHECK(error_of(actual, expected) < 1e-5);
  CHECK(bytes + kLayers / 2 * images.elements() * sizeof(float) < kept_bytes);
}

TEST_CASE("a plan sees a weight that was changed after it packed it") {
  const Parameter w("w", {1, 1, 1, 1}, {2});
  const Tensor x = input("x", {1, 1, 1, 2});
  const Tensor y = convolution(x, w);
  Plan plan = compile(open_cpu(), {y});
  plan.set(x, Floats{1, 3});
  plan.run();
  CHECK(plan.get(y) == Floats{2, 6});
  w.write({5});
  plan.run();
  CHECK(plan.get(y) == Floats{5, 15});
}

TEST_CASE("plans from one blueprint keep their own inputs, and need no parameters") {
  const Parameter w("w", {2, 1, 1, 1}, {2, 3});
  const Parameter fixed("fixed", {1, 1, 1, 2}, {-1, 7});
  const Tensor x = input("x", {1, 1, 1, 2});
  // Parts of the setup meet parts of the run in one concatenation, and a parameter is an output.
  const Tensor y = concat({convolution(x, w * w), max_pool(fixed, {.kernel = 1}), fixed});
  std::vector<Blueprint> blueprints;
  for (const DevicePtr& device : all_devices()) blueprints.emplace_back(device, Tensors{y, w}, SIZE_MAX);
  w.discard();
  fixed.discard();
  check_refused([&] { w.read(); }, "discarded");
  for (std::size_t i = 0; i < blueprints.size(); ++i) {
    Plan first = blueprints[i].make_plan(all_devices()[i]);
    Plan second = blueprints[i].make_plan(all_devices()[i]);
    first.set(x, Floats{1, 2});
    second.set(x, Floats{0, -1});
    for (Plan* plan : {&first, &second, &first}) plan->run();
    CHECK(first.get(y) == Floats{4, 8, 9, 18, -1, 7, -1, 7});
    CHECK(second.get(y) == Floats{0, -4, 0, -9, -1, 7, -1, 7});
    CHECK(second.get(w) == Floats{2, 3});
  }
}

TEST_CASE("misusing a plan gives an error that names the mistake") {
  const Tensor x = input("x", {3});
  const Tensor y = relu(x);
  Plan plan = compile(open_cpu(), {y});
  check_refused([&] { plan.run(); }, "input 'x' has not been set");
  check_refused([&] { plan.get(y); }, "has not run");
  check_refused([&] { plan.set(x, Floats{1, 2}); }, "takes 3 floats");
  check_refused([&] { plan.set(y, Floats{1, 2, 3}); }, "not an input");
  check_refused([&] { plan.get(x); }, "not among the plan's outputs");
  check_refused([&] { plan.item(y); }, "more than one element");
  check_refused([&] { compile(open_cpu(), {Tensor()}); }, "absent");
}

TEST_CASE("a plan that cannot fit in memory is refused before it takes any") {
  const Tensor x = input("x", {1 << 30});
  Tensors outputs;
  for (int i = 0; i < 4000; ++i) outputs.push_back(x * static_cast<float>(i));
  check_refused([&] { compile(open_cpu(), outputs); }, "MB more of the machine's memory");
}

TEST_CASE("a graph can be recorded again at another batch and size, with the same parameters") {
  const Scope s;
  const auto network = [&](const Tensor& x) {
    return linear(s / "fc", reshape(global_max_pool(conv_bn(s, x, 4, {.kernel = 3})), {0, -1}), 2);
  };
  const Tensor example = input("x", {1, 3, 4, 4});
  const Graph graph{{example}, {network(example)}};
  Random random(0, "x");
  const Tensor x = random_parameter(random, {5, 3, 7, 9});
  CHECK(eval(graph({x})[0]) == eval(network(x)));
}

TEST_CASE("a very deep graph is compiled and released without recursion") {
  Tensor x = scalar(0);
  const Tensor one = scalar(1);
  for (int i = 0; i < 100'000; ++i) x = x + one;
  CHECK(eval(x) == Floats{100'000});
}

TEST_CASE("a source that the loss does not depend on has no gradient, and shared ones add up") {
  const Parameter a("a", {}, {3});
  const Tensors gradients = grad(a * a + a, {a, Parameter("b", {}, {1})});
  CHECK(eval(gradients[0]) == Floats{7});
  CHECK_FALSE(gradients[1]);
  check_refused([] { grad(constant({2}, {1, 2}), {}); }, "not one element");
}

}  // namespace
}  // namespace shohin::test
