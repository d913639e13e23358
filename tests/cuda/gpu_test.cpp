// The real GPU as the tests' device, and networks at sizes that would take the emulator minutes.
#include <cmath>

#include "shohin/devices/cuda.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/ops.h"
#include "support/checks.h"

namespace shohin::test {

const std::vector<DevicePtr>& all_devices() try {
  static const std::vector<DevicePtr> devices{open_cuda({.tf32 = false}), open_cuda({.tf32 = true})};
  return devices;
} catch (const InputError& error) {
  constexpr int kSkipped = 77;
  std::puts(error.what());
  std::exit(kSkipped);
}

namespace {

/// As a share of the expected length. Among millions of ReLUs a few fall the other way, so single elements may differ.
double distance(const std::vector<Floats>& actual, const std::vector<Floats>& expected) {
  double difference = 0;
  double length = 0;
  for (std::size_t t = 0; t < expected.size(); ++t) {
    for (std::size_t i = 0; i < expected[t].size(); ++i) {
      difference += std::pow(actual[t][i] - expected[t][i], 2);
      length += std::pow(expected[t][i], 2);
    }
  }
  return std::sqrt(difference / length);
}

TEST_CASE("networks that fill the GPU have the CPU's outputs and gradients, and the same bits in every run") {
  for (const char* name : {"snas:12@1-1-1", "mobilenet:0.5", "resnet9:0.25"}) {
    INFO(std::string(name));
    Random random(0, name);
    const Graph network = find_in_zoo(name)->build(3, 32, 32, 10);
    const Tensor logits = network({random_parameter(random, {64, 3, 32, 32})})[0];
    Parameters weights = network.parameters();
    std::erase_if(weights, [](const Parameter& p) { return !p.trainable(); });
    Tensors outputs = grad(sum(logits * random_parameter(random, logits.shape())), {weights.begin(), weights.end()});
    outputs.push_back(logits);

    const auto on = [&](const DevicePtr& device) { return eval_all(device, outputs, {.mode = Mode::training}); };
    const std::vector<Floats> expected = on(open_cpu());
    for (const DevicePtr& device : all_devices()) {
      INFO(device->description());
      const std::vector<Floats> actual = on(device);
      CHECK(on(device) == actual);
      CHECK(error_of(actual.back(), expected.back()) < 50 * tolerance_on(device));
      // TF32 tips so many ReLUs that an untrained network's gradient moves by a tenth or more.
      if (device == all_devices()[0]) CHECK(distance(actual, expected) < 0.02);
    }
  }
}

}  // namespace
}  // namespace shohin::test
