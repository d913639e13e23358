#include <cmath>
#include <set>

#include "ops/cases.h"
#include "shohin/core/graph.h"
#include "shohin/ops/registry.h"

namespace shohin::test {
namespace {

const Cases& table() {
  static const Cases cases = [] {
    Cases all;
    for (const auto family : {convolution_cases, elementwise_cases, layer_cases, shape_cases}) {
      for (Case& c : family()) all.push_back(std::move(c));
    }
    return all;
  }();
  return cases;
}

Array array_of(const Parameter& p) {
  Array array(p.shape());
  std::ranges::copy(p.read(), array.values.begin());
  return array;
}

/// A case with values. They are parameters, so that they have gradients.
struct Trial {
  Random random;
  Tensors tensors;
  Arrays arrays;
  Tensor output;

  explicit Trial(const Case& c) : random(0, c.name) {
    for (const Case::Input& in : c.inputs) {
      const Parameter p = random_parameter(random, in.shape, in.low, in.high);
      tensors.push_back(p);
      arrays.push_back(array_of(p));
    }
    output = c.op(tensors);
  }

  /// A training plan changes running statistics.
  void reset() const {
    for (std::size_t i = 0; i < tensors.size(); ++i)
      Parameter::from(tensors[i])->write({arrays[i].values.begin(), arrays[i].values.end()});
  }
};

/// A direction in one input, and the loss's slope along it.
struct Probe {
  std::size_t input;
  Floats direction;
  double slope;
};

/// Central differences of the reference, in double precision: along a few single elements, and along a random
/// direction, which involves every element.
std::vector<Probe> finite_differences(const Case& c, Trial& trial, const Array& weights, std::size_t input) {
  constexpr double kStep = 1e-7;
  const auto output_at = [&](const Floats& direction, double step) {
    Arrays moved = trial.arrays;
    for (std::size_t i = 0; i < direction.size(); ++i) moved[input].values[i] += step * direction[i];
    return c.reference(moved);
  };
  const Index size = trial.tensors[input].elements();
  std::vector<Probe> probes{{input, trial.random.uniforms(size, -1, 1), 0}};
  for (int i = 0; i < (c.gradients ? 0 : 6); ++i) {
    probes.push_back({input, Floats(size), 0});
    probes.back().direction[trial.random.integer(0, size - 1)] = 1;
  }
  for (Probe& p : probes) {
    // Subtracting before the loss is summed keeps the rounding of that sum out of the difference.
    const Array change = ref::zip(output_at(p.direction, kStep), output_at(p.direction, -kStep), std::minus<>());
    p.slope = std::inner_product(change.values.begin(), change.values.end(), weights.values.begin(), 0.0) / (2 * kStep);
  }
  return probes;
}

void check_slope(const Probe& probe, const Floats& gradient, double tolerance) {
  double slope = 0;
  double largest = 1;
  double length = 0;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    slope += static_cast<double>(gradient[i]) * probe.direction[i];
    largest = std::max<double>(largest, std::abs(gradient[i]));
    length = std::hypot(length, probe.direction[i]);
  }
  CAPTURE(probe.input);
  CHECK(std::abs(slope - probe.slope) < tolerance * largest * length);
}

void check_gradients(const Case& c) {
  Trial trial(c);
  const Parameter weights = random_parameter(trial.random, trial.output.shape());
  const Tensor loss = sum(trial.output * weights);
  const Arrays expected = c.gradients ? c.gradients(trial.arrays, array_of(weights)) : Arrays();
  Tensors sources;
  std::vector<Probe> probes;
  for (std::size_t i = 0; i < c.inputs.size() && c.inputs[i].differentiated; ++i) {
    sources.push_back(trial.tensors[i]);
    std::ranges::move(finite_differences(c, trial, array_of(weights), i), std::back_inserter(probes));
  }
  if (sources.empty()) return;

  // One gradient on its own may take another kernel than all of them together.
  Tensors gradients = grad(loss, sources);
  for (std::size_t i = 0; i < expected.size(); ++i) gradients.push_back(grad(loss, {sources[i]})[0]);
  for (const DevicePtr& device : all_devices()) {
    INFO(c.name, " on ", device->description());
    trial.reset();
    const std::vector<Floats> actual = eval_all(device, gradients, {.mode = c.mode});
    for (const Probe& probe : probes) check_slope(probe, actual[probe.input], tolerance_on(device));
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CAPTURE(i);
      CHECK(error_of(actual[i], expected[i].values, 1) < tolerance_on(device));
      CHECK(error_of(actual[sources.size() + i], expected[i].values, 1) < tolerance_on(device));
    }
  }
}

TEST_CASE("every op matches its reference on every device") {
  for (const Case& c : table()) {
    const Trial trial(c);
    const Array expected = c.reference(trial.arrays);
    INFO(c.name);
    REQUIRE(to_string(trial.output.shape()) == to_string(expected.shape));
    for (const DevicePtr& device : all_devices()) {
      INFO(device->description());
      CHECK(error_of(eval(trial.output, c.mode, device), expected.values, 0.1) < tolerance_on(device));
    }
  }
}

TEST_CASE("a device for inference, which has fewer ways to convolve a batch, matches the reference too") {
  for (const Case& c : convolution_cases()) {
    if (c.inputs[0].shape[0] == 1) continue;
    const Trial trial(c);
    const Array expected = c.reference(trial.arrays);
    for (const std::string& isa : cpu_isas()) {
      if (isa.find('-') != std::string::npos) continue;
      INFO(c.name, " on ", isa);
      const DevicePtr device = open_inference_cpu({2, isa});
      CHECK(error_of(eval(trial.output, c.mode, device), expected.values, 0.1) < tolerance_on(device));
    }
  }
}

TEST_CASE("every gradient matches finite differences") {
  for (const Case& c : table()) check_gradients(c);
}

TEST_CASE("the table has a case for every op that a model can hold") {
  std::set<std::string_view> covered;
  for (const Case& c : table()) {
    for (const Tensor& t : ancestors({Trial(c).output})) {
      if (t.node().op) covered.insert(t.node().op->name());
    }
  }
  for (const OpType& type : saved_ops()) CHECK_MESSAGE(covered.contains(type.name), type.name);
}

}  // namespace
}  // namespace shohin::test
