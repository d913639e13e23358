// How the device uses CUDA's runtime, seen from the emulator's side.
#include "emulator.h"
#include "shohin/core/host.h"
#include "shohin/devices/cuda.h"
#include "shohin/devices/cuda/workspace.h"
#include "shohin/nn/layers.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/effects.h"
#include "shohin/optim/optimizer.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using emulator::counts;
using emulator::Fitted;

void check_opening_fails(const emulator::Machine& machine, std::string_view words) {
  const Fitted fitted(machine);
  check_refused([] { open_cuda(); }, words);
}

TEST_CASE("opening names what is missing") {
  check_opening_fails({.has_driver = false}, "there is no NVIDIA driver");
  check_opening_fails({.gpus = 0}, "the driver finds no GPU");
  check_opening_fails({.architecture = 61}, "which is sm_61");
}

TEST_CASE("tensor cores are used where the GPU has TF32, unless float32 is asked for") {
  const Tensor product = linear(constant({1, 2}, {1 + 0x1p-12F, 0}), constant({1, 2}, {1, 1}));
  const auto on = [&](int architecture, bool tf32) {
    const Fitted fitted({.architecture = architecture});
    return eval(product, Mode::inference, open_cuda({tf32}))[0];
  };
  CHECK(on(80, true) == 1);
  CHECK(on(80, false) > 1);
  CHECK(on(75, true) > 1);
}

TEST_CASE("running out of the GPU's memory names the need and the remedy") {
  const Fitted fitted({.memory = std::size_t{200} << 20});
  const auto too_large = [] { compile(open_cuda(), {relu(input("x", {50 << 20}))}); };
  CHECK_THROWS_AS(too_large(), MemoryError);
  check_refused(too_large, "this needs 400 MB more of the GPU's memory");
  check_refused(too_large, "use a smaller batch");
}

/// One step of a tiny training, with an upload that is large enough for the second stream.
struct Step {
  Tensor x = input("x", {4, 2, 72, 72});
  Tensor loss = mean(relu(conv_bn(Scope(), x, 2, {.kernel = 3, .stride = 24})));
  Optimizer optimizer{loss};
  Plan plan = compile(open_cuda(), optimizer.with_step({loss}), {.mode = Mode::training});

  void run() {
    plan.set(x, Floats(x.elements(), 1));
    optimizer.step(plan, 0.1F);
  }
};

TEST_CASE("a step is one launch of a graph, and the host does not wait for it") {
  Step step;
  step.run();
  const emulator::Counts before = counts();
  for (int i = 0; i < 20; ++i) step.run();
  CHECK(counts().graph_launches == before.graph_launches + 20);
  CHECK(counts().host_waits == before.host_waits);
}

TEST_CASE("a failure of any call to CUDA is thrown, and leaks nothing") {
  const int objects = counts().objects;
  int failures = 0;
  for (bool failed = true; failed; ++failures) {
    const Fitted fitted({.calls_before_failure = failures});
    std::optional<Step> step;  // Its destructors cannot throw.
    try {
      step.emplace().run();
      step->plan.profile();
      step->plan.item(step->loss);
      failed = false;
      CHECK_MESSAGE(emulator::machine().calls_before_failure >= 0, "call ", failures, " is not checked");
    } catch (const std::runtime_error& error) {
      CHECK(std::string_view(error.what()).ends_with("failed: planted error"));
    }
    step.reset();
    REQUIRE(counts().objects == objects);
  }
  CHECK(failures > 100);
}

TEST_CASE("uploads keep their order among the runs, through a bounded amount of pinned memory") {
  const DevicePtr device = open_cuda();
  const Parameter total("total", {1}, {0}, Parameter::Kind::state);
  const Tensor x = input("x", {3 << 18});
  Plan plan = compile(device, {blend(total, scalar(0.5F), slice(x, 0, {(3 << 18) - 1, 3 << 18}), scalar(1))});
  float expected = 0;
  const int objects = counts().objects;
  for (int i = 0; i < 50; ++i) {  // 150 MB.
    plan.set(x, Floats(x.elements(), static_cast<float>(i)));
    plan.run();
    expected = expected / 2 + static_cast<float>(i);
  }
  CHECK(total.read()[0] == doctest::Approx(expected));
  CHECK(counts().objects - objects <= 3 * 30);
}

TEST_CASE("scratch memory is given out again, but never while its job may still hold it") {
  const DevicePtr device = open_cuda();
  cuda::RingWorkspace workspace(*device, {});
  Random random(0, "pieces");
  std::span<std::byte> last;
  for (int i = 0; i < 1000; ++i) {
    const auto bytes = static_cast<std::size_t>(random.integer(1, 100'000));
    const std::span piece(workspace.scratch(bytes), bytes);
    REQUIRE((piece.data() + bytes <= last.data() || last.data() + last.size() <= piece.data()));
    last = piece;
  }
  CHECK(workspace.bytes() < 1'200'000);
}

/// Of a training step's graph.
emulator::Counts counts_for(const char* name) {
  const Fitted fitted({.multiprocessors = 132});
  const Tensor logits = find_in_zoo(name)->record(Scope(), input("images", {32, 3, 16, 16}), 10);
  const Optimizer optimizer(mean(logits));
  compile(open_cuda(), optimizer.with_step({}), {.mode = Mode::training});
  return counts();
}

TEST_CASE("the branches of a cell network do not wait for each other") {
  const emulator::Counts graph = counts_for("snas:8@2-2-2");
  CHECK(graph.longest_path < 0.4 * graph.nodes);
}

TEST_CASE("a layer with batch norm takes two launches forwards and two or three backwards") {
  constexpr int kDepthwise = 13;
  constexpr int kDense = 14;
  constexpr int kOthers = 45;  // The head, and the shared launches that pack, unpack and update.
  const emulator::Counts graph = counts_for("mobilenet:0.25");
  CHECK(graph.nodes <= 4 * kDepthwise + 5 * kDense + kOthers);
  CHECK(graph.longest_path <= 4 * (kDepthwise + kDense) + kOthers / 2);
}

}  // namespace
}  // namespace shohin::test
