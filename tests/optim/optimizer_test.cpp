#include "shohin/optim/optimizer.h"

#include <cmath>

#include "shohin/nn/layers.h"
#include "shohin/optim/moving_average.h"
#include "shohin/optim/rate_schedule.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using Method = OptimizerOptions::Method;

void run_steps(const Tensor& loss, const OptimizerOptions& options, int steps, float rate,
               const DevicePtr& device = open_cpu()) {
  Optimizer optimizer(loss, options);
  Plan plan = compile(device, optimizer.with_step({}), {.mode = Mode::training});
  for (int i = 0; i < steps; ++i) optimizer.step(plan, rate);
}

/// The textbook formulas, for one weight and the loss w * w.
double expected_after(double w, const OptimizerOptions& o, int steps, double rate) {
  double m = 0;
  double v = 0;
  for (int t = 1; t <= steps; ++t) {
    const double g = 2 * w + (o.method == Method::adamw ? 0 : o.weight_decay * w);
    if (o.method == Method::sgd) {
      m = o.momentum * m + g;
      w -= rate * (o.nesterov ? g + o.momentum * m : m);
      continue;
    }
    m = o.momentum * m + (1.0 - o.momentum) * g;
    v = o.beta2 * v + (1.0 - o.beta2) * g * g;
    if (o.method == Method::adamw) w *= 1 - rate * o.weight_decay;
    w -= rate * m / (1 - std::pow(o.momentum, t)) / (std::sqrt(v / (1 - std::pow(o.beta2, t))) + o.epsilon);
  }
  return w;
}

TEST_CASE("SGD, Adam and AdamW follow their formulas") {
  Random random(0, "weights");
  for (const OptimizerOptions& options : {OptimizerOptions{.method = Method::sgd, .weight_decay = 0.1F},
                                          {.method = Method::sgd, .nesterov = true},
                                          {.method = Method::adam, .weight_decay = 0.5F},
                                          {.method = Method::adamw, .weight_decay = 0.5F}}) {
    for (const DevicePtr& device : all_devices()) {
      const Parameter w = random_parameter(random, {6, 9}, 1, 2);
      std::vector<double> expected;
      for (const float start : w.read()) expected.push_back(expected_after(start, options, 5, 0.05));
      run_steps(sum(w * w), options, 5, 0.05F, device);
      CHECK(error_of(w.read(), expected) < 1e-5);
    }
  }
}

TEST_CASE("a rate factor speeds up the weight that it names, and no other") {
  const Parameter fast("fast", {1}, {0});
  const Parameter slow("slow", {1}, {0});
  run_steps(sum(fast + slow), {.method = Method::sgd, .rate_factors = {{"fast", 4}}}, 1, 0.5F);
  CHECK(fast.read() == Floats{-2});
  CHECK(slow.read() == Floats{-0.5F});
}

TEST_CASE("biases decay only when asked") {
  for (const bool asked : {false, true}) {
    const Parameter b("b", {1}, {1});
    run_steps(sum(b * 0), {.method = Method::sgd, .weight_decay = 0.5F, .decay_vectors = asked}, 1, 1);
    CHECK(b.read() == Floats{asked ? 0.5F : 1});
  }
}

TEST_CASE("clipping cuts the gradients' joint norm down, and leaves a smaller one alone") {
  for (const auto& [limit, scale] : {std::pair(1.0F, 0.2), std::pair(6.0F, 1.0)}) {
    const Parameter a("a", {1}, {0});
    const Parameter b("b", {2, 2}, {0, 0, 0, 0});
    run_steps(sum(a * 3) + sum(b * 2), {.method = Method::sgd, .clip_norm = limit}, 1, 1);  // The norm is 5.
    CHECK(a.read()[0] == doctest::Approx(-3 * scale));
    CHECK(b.read()[3] == doctest::Approx(-2 * scale));
  }
}

TEST_CASE("frozen weights stay, and those before them still learn") {
  const Scope s;
  Random random(0, "x");
  const Tensor x = constant({4, 2, 3, 3}, random.uniforms(72, -1, 1));
  const Tensor loss = mean(abs(conv_bn(s / "frozen", conv(s / "free", x, 2), 2)));
  (s / "frozen").set_frozen(true);
  std::vector<Floats> before;
  for (const Parameter& p : s.parameters()) before.push_back(p.read());
  run_steps(loss, {.weight_decay = 0.1F}, 2, 0.1F);
  for (std::size_t i = 0; const Parameter& p : s.parameters())
    CHECK((p.read() == before[i++]) == p.name().starts_with("frozen"));
  s.set_frozen(true);
  check_refused([&] { Optimizer{loss}; }, "nothing to train");
}

TEST_CASE("masked weights stay at zero, and a mask can be replaced without compiling again") {
  const Parameter w("w", {2, 2}, {1, 1, 1, 1});
  w.set_mask({1, 0, 0, 1});
  CHECK(w.read() == Floats{1, 0, 0, 1});
  Optimizer optimizer(-sum(w), {.method = Method::sgd, .momentum = 0.5F});
  Plan plan = compile(open_cpu(), optimizer.with_step({}));
  optimizer.step(plan, 1);
  CHECK(w.read() == Floats{2, 0, 0, 2});
  w.set_mask({0, 1, 0, 1});  // The first still has momentum.
  optimizer.step(plan, 1);
  CHECK(w.read() == Floats{0, 1, 0, 3.5F});
}

TEST_CASE("a plan refuses to undo a mask or a freeze that came after it") {
  for (const bool freeze : {false, true}) {
    const Parameter w("w", {1}, {1});
    Optimizer optimizer(sum(w));
    Plan plan = compile(open_cpu(), optimizer.with_step({}));
    freeze ? w.set_frozen(true) : w.set_mask({0});
    check_refused([&] { optimizer.step(plan, 1); }, "'w' was frozen, thawed or first masked");
    check_refused([&] { compile(open_cpu(), optimizer.with_step({})); }, "'w' was frozen or first masked");
  }
}

TEST_CASE("a step needs a plan that holds it") {
  const Tensor loss = sum(Parameter("w", {1}, {1}));
  Optimizer optimizer(loss);
  Plan plan = compile(open_cpu(), {loss});
  check_refused([&] { optimizer.step(plan, 1); }, "with_step");
}

TEST_CASE("the moving average weighs each step's result, and swaps in and out") {
  const Parameter w("w", {1}, {10});
  Optimizer optimizer(sum(w), {.method = Method::sgd, .momentum = 0});
  MovingAverage average({w}, 0.5F);
  Plan plan = compile(open_cpu(), average.with_step(optimizer.with_step({})));
  for (int i = 0; i < 3; ++i) {
    average.prepare(plan);
    optimizer.step(plan, 1);
  }
  average.swap();
  CHECK(w.read()[0] == doctest::Approx((0.25 * 9 + 0.5 * 8 + 7) / 1.75));
  average.swap();
  CHECK(w.read() == Floats{7});
}

TEST_CASE("the rate climbs, then falls along a cosine or in steps") {
  RateSchedule schedule{.peak = 2, .warmup = 0.2};
  CHECK(schedule.at(0.05) == doctest::Approx(0.5));
  CHECK(schedule.at(0.2) == doctest::Approx(2));
  CHECK(schedule.at(0.6) == doctest::Approx(1));
  CHECK(schedule.at(1.5) == doctest::Approx(0));
  schedule.decay = RateSchedule::Decay::step;
  CHECK(schedule.at(0.4) == doctest::Approx(2));
  CHECK(schedule.at(0.6) == doctest::Approx(0.2));
  CHECK(schedule.at(0.9) == doctest::Approx(0.02));
}

}  // namespace
}  // namespace shohin::test
