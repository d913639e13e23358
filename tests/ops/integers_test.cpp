#include "ops/cases.h"
#include "support/hostile_device.h"

namespace shohin::test {
namespace {

const std::vector<DevicePtr>& integer_devices() {
  static const std::vector<DevicePtr> devices = [] {
    std::vector<DevicePtr> all;
    for (const std::string& isa : cpu_isas()) all.insert(all.end(), {open_cpu({1, isa}), open_hostile_cpu({5, isa})});
    return all;
  }();
  return devices;
}

void check_exact(const Tensor& y, const std::vector<double>& expected) {
  for (const DevicePtr& device : integer_devices()) {
    INFO(device->description());
    CHECK(error_of(eval(y, Mode::inference, device), expected) == 0);
  }
}

/// An int8 layer that only rounds its input.
Tensor rounded(const Tensor& x, kernels::ByteGrid grid) {
  const Parameter ones = Parameter::filled("", {x.size(1), 1, 1, 1}, 1);
  return in_int8(convolution(x, ones, {}, {.groups = x.size(1)}),
                 {ones, Parameter::filled("", {x.size(1)}, 1), {}, grid});
}

Tensor random_layer(Random& random, const Tensor& x, Index channels, Index kernel, kernels::ByteGrid grid) {
  const Shape shape{channels, x.size(1), kernel, kernel};
  Floats weights(elements(shape));
  for (float& weight : weights) weight = static_cast<float>(random.integer(-127, 127));
  const Tensor weight = constant(shape, weights);
  return in_int8(
      convolution(x, weight, {}, {.padding = kernel / 2}),
      {weight, random_parameter(random, {channels}, 1e-3F, 3e-3F), random_parameter(random, {channels}), grid});
}

TEST_CASE("every int8 layer is exact on every instruction set, into floats and into the next layer's words") {
  for (Index round = 0; const Case& c : int8_convolution_cases()) {
    INFO(c.name);
    Random random(0, c.name);
    Tensors tensors;
    Arrays arrays;
    for (const Case::Input& in : c.inputs) {
      const Parameter p = random_parameter(random, in.shape, in.low, in.high);
      tensors.push_back(p);
      std::ranges::copy(p.read(), arrays.emplace_back(in.shape).values.begin());
    }
    const Tensor y = c.op(tensors);
    std::vector<double> expected = c.reference(arrays).values;
    check_exact(y, expected);

    const bool clamps = ++round % 2 == 0;
    const int zero = static_cast<int>(round % 3) * 60;
    for (double& value : expected) value = ref::on_grid(clamps ? std::clamp(value, 0.0, 6.0) : value, 1.0 / 16, zero);
    check_exact(rounded(clamps ? relu6(y) : y, {1.0F / 16, zero}), expected);
  }
}

TEST_CASE("the largest bytes times the largest weights saturate nowhere") {
  const Tensor x = Parameter::filled("", {1, 512, 3, 7}, 1000);
  for (const float value : {127.0F, -127.0F}) {
    const Parameter weight = Parameter::filled("", {5, 512, 1, 1}, value);
    const Tensor y = in_int8(convolution(x, weight), {weight, Parameter::filled("", {5}, 1), {}, {{1, 0}}});
    check_exact(y, std::vector(y.elements(), 512.0 * 255 * value));
  }
}

TEST_CASE("a network of int8 layers with any steps gives the same bits everywhere") {
  Random random(0, "int8 network");
  const Tensor x = input("x", {1, 3, 9, 11});
  const Tensor a = relu(random_layer(random, x, 12, 3, {0.0083F, 120}));
  const Tensor b = relu6(random_layer(random, a, 8, 1, {0.013F, 0}));
  const Tensor unchanging = random_parameter(random, {1, 4, 9, 11});
  const Tensor y = random_layer(random, concat({a, b, a, unchanging}), 7, 3, {0.021F, 47});
  const Floats image = random.uniforms(x.elements(), -1, 1);
  const auto run = [&](const DevicePtr& device, bool fuse) {
    Plan plan = compile(device, {y}, {.fuse = fuse});
    plan.set(x, image);
    plan.run();
    return plan.get(y);
  };
  const Floats first = run(integer_devices()[0], true);
  for (const DevicePtr& device : integer_devices()) CHECK(run(device, true) == first);
  CHECK(error_of(run(integer_devices()[0], false), first) < 0.01);
}

TEST_CASE("an int8 layer hands the next one words, with no step between") {
  Random random(0, "int8 steps");
  const Tensor x = input("x", {1, 8, 4, 4});
  const Tensor y = random_layer(random, relu(random_layer(random, x, 8, 3, {})), 8, 1, {});
  Plan plan = compile(open_cpu(), {y});
  plan.set(x, Floats(x.elements()));
  std::vector<std::string> steps;
  for (const Plan::WaveTime& step : plan.profile()) steps.push_back(step.ops);
  CHECK(steps == std::vector<std::string>{"quantize", "convolve_integers > relu > quantize", "convolve_integers"});
}

}  // namespace
}  // namespace shohin::test
