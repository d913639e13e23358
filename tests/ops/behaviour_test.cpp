// What the table of cases cannot show: errors, side effects and edge values.
#include <cmath>

#include "ops/cases.h"
#include "shohin/nn/layers.h"
#include "shohin/ops/warp.h"

namespace shohin::test {
namespace {

TEST_CASE("a wrong shape throws where it is made, with the op's name and both shapes") {
  const Tensor x = input("x", {2, 3, 4, 4});
  check_refused([&] { x + input("y", {5}); }, "add: the shapes [2, 3, 4, 4] and [5]");
  check_refused([&] { convolution(x, input("w", {8, 2, 1, 1})); },
                "convolution: an input of shape [2, 3, 4, 4] does not suit a weight of shape [8, 2, 1, 1]");
  check_refused([&] { convolution(x, input("w", {8, 3, 5, 5})); }, "too small");
  check_refused([&] { convolution(x, input("w", {8, 3, 1, 1}), input("b", {3})); }, "bias of shape [3]");
  check_refused([&] { convolution(x, input("w", {8, 3, 1, 1}), {}, {.stride = 0}); },
                "'stride' takes whole numbers from 1");
  check_refused([&] { concat({x, input("y", {2, 3, 4, 5})}); }, "concat: the shapes [2, 3, 4, 4] and [2, 3, 4, 5]");
  check_refused([&] { concat({}); }, "concat takes");
  check_refused([&] { reshape(x, {5, -1}); }, "reshape: the shape [2, 3, 4, 4] cannot become [5, -1]");
  check_refused([&] { matmul(input("a", {2, 3}), input("b", {4, 5})); }, "matmul: the shapes [2, 3] and [4, 5]");
  check_refused([&] { max_pool(x, {.kernel = 5}); }, "max_pool: a kernel of 5 does not fit");
  check_refused([&] { slice(x, 2, {3, 1}); }, "slice: the shape [2, 3, 0, 4] is empty");
  check_refused([&] { softmax(x, 4); }, "has no axis 4");
  check_refused([&] { dropout(x, 1, 0); }, "the rate must lie in [0, 1)");
  check_refused([&] { relu(input("bytes", {4}, DataType::uint8)); }, "must hold floats");
  check_refused([&] { input("huge", {1 << 20, 1 << 20}); }, "elements");
}

TEST_CASE("batch norm tracks the mean and the unbiased variance in training only, unless frozen") {
  const Scope s;
  const Tensor y = batch_norm(s, constant({4, 1}, {1, 2, 3, 6}));
  const auto statistics = [&] { return Floats{s.parameters()[1].read()[0], s.parameters()[2].read()[0]}; };
  eval(y, Mode::inference);
  CHECK(statistics() == Floats{0, 1});
  eval(y, Mode::training);
  CHECK(error_of(statistics(), std::vector{0.1 * 3, 0.9 + 0.1 * 14 / 3}) < 1e-6);
  eval_all(open_cpu(), {y}, {.mode = Mode::training, .restart_statistics = true});
  const Floats restarted = statistics();
  CHECK(error_of(restarted, std::vector{3.0, 14.0 / 3}) < 1e-6);
  s.set_frozen(true);
  CHECK(eval(y, Mode::training) == eval(y, Mode::inference));
  CHECK(statistics() == restarted);
}

TEST_CASE("batch norm finds a small variance under a large mean") {
  Floats values(Index{16} * 64 * 64);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 2 == 0 ? 10000.5F : 9999.5F;
  for (const DevicePtr& device : all_devices()) {
    const Scope s;
    eval(batch_norm(s, constant({16, 1, 64, 64}, values), {.momentum = 1}), Mode::training, device);
    CHECK(s.parameters()[2].read()[0] == doctest::Approx(0.25).epsilon(1e-3));
  }
}

TEST_CASE("batch norm refuses to train on one value a channel, which would erase its input") {
  check_refused([] { eval(batch_norm(Scope(), constant({1, 1, 1, 1}, {5})), Mode::training); }, "larger batch");
}

TEST_CASE("dropout draws anew for each run, seed and stream, at its rate, and only in training") {
  const Tensor ones = constant({16, 1000}, Floats(16000, 1));
  const Tensor y = dropout(ones, 0.25F, 0);
  Plan plan = compile(open_cpu(), {y}, {.mode = Mode::training});
  plan.run();
  const Floats first = plan.get(y);
  CHECK(std::abs(std::ranges::count(first, 0.0F) - 4000) < 220);  // Four standard deviations.
  plan.run();
  CHECK(plan.get(y) != first);
  CHECK(eval_all(open_cpu(), {y}, {.mode = Mode::training, .seed = 1})[0] != first);
  CHECK(eval(dropout(ones, 0.25F, 1), Mode::training) != first);
  CHECK(eval(y) == eval(ones));
}

TEST_CASE("of equal maxima exactly one gets the gradient") {
  const Parameter x("x", {1, 1, 2, 2}, {7, 7, 7, 7});
  CHECK(eval(grad(sum(max_pool(x)), {x})[0]) == Floats{1, 0, 0, 0});
}

TEST_CASE("a NaN is not swallowed, and limits are kept") {
  for (const DevicePtr& device : all_devices()) {
    const auto on = [&](const Tensor& t) { return eval(t, Mode::inference, device); };
    const Tensor x = constant({1, 1, 2, 2}, {NAN, 1, 2, 3});
    for (const Tensor& y : {relu(x), relu6(x), silu(x), sigmoid(x), exp(x), log(x), softplus(x), max_pool(x)}) {
      CHECK_MESSAGE(std::isnan(on(y)[0]), y.node().op->name(), " on ", device->description());
    }
    CHECK(on(exp(constant({3}, {-INFINITY, -500, 500}))) == Floats{0, 0, INFINITY});
    CHECK(on(log(constant({2}, {0, INFINITY}))) == Floats{-INFINITY, INFINITY});
    CHECK(on(softmax(constant({1, 2}, {1e30F, -1e30F}))) == Floats{1, 0});
  }
}

TEST_CASE("the warp picks its batch from a larger set") {
  const Tensor bytes = input("bytes", {3, 1, 2, 1}, DataType::uint8);
  Floats settings;
  for (int n = 0; n < 4; ++n) settings.insert(settings.end(), {1, 0, 0, 0, 1, 0, 0, 0, 0, 0});
  const Tensor output = warp_labels(bytes, constant({4, kWarpSettings}, settings), constant({4}, {2, 1, 2, 7}));
  for (const DevicePtr& device : all_devices()) {
    Plan plan = compile(device, {output});
    plan.set(bytes, std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6});
    plan.run();
    CHECK(plan.get(output) == Floats{5, 6, 3, 4, 5, 6, 1, 2});
  }
}

TEST_CASE("the warp matches its reference") {
  Random random(0, "warp");
  for (const Shape& shape : std::vector<Shape>{{1, 5, 19, 3}, {6, 7, 4, 1}, {32, 9, 8, 3}}) {
    const Index channels = shape[3];
    const Array image =
        ref::generate({shape[0], channels, shape[1], shape[2]}, [&](const Shape&) { return random.integer(0, 255); });
    std::vector<std::uint8_t> bytes;
    ref::for_each_position(shape, [&](const Shape& at) {
      bytes.push_back(static_cast<std::uint8_t>(image[{at[0], at[3], at[1], at[2]}]));
    });
    Floats settings;
    for (Index n = 0; n < shape[0]; ++n) {
      std::ranges::copy(n % 2 == 1 ? Floats{-1, 0, 5, 0, 1, -2} : random.uniforms(6, -1, 1.5F),
                        std::back_inserter(settings));
      std::ranges::copy(Floats{1, -1, 3, static_cast<float>(n % 4)}, std::back_inserter(settings));
    }
    const Normalisation norm{random.uniforms(channels, 0, 1), random.uniforms(channels, 0.2F, 1)};
    const Array expected = ref::generate(image.shape, [&](const Shape& at) {
      const float* s = &settings[at[0] * kWarpSettings];
      const auto y = static_cast<double>(at[2]);
      const auto x = static_cast<double>(at[3]);
      if (x >= s[6] && y >= s[7] && x < s[8] && y < s[9]) return 0.0;
      return (ref::sample_bilinear(image, at[0], at[1], s[3] * x + s[4] * y + s[5], s[0] * x + s[1] * y + s[2]) / 255 -
              norm.mean[at[1]]) /
             norm.std[at[1]];
    });

    const Tensor pixels = input("pixels", shape, DataType::uint8);
    const Tensor output = warp(pixels, constant({shape[0], kWarpSettings}, settings), norm);
    for (const DevicePtr& device : all_devices()) {
      Plan plan = compile(device, {output});
      plan.set(pixels, bytes);
      plan.run();
      CHECK(error_of(plan.get(output), expected.values) < 2e-5);
    }
  }
}

TEST_CASE("a scene takes each corner from another image, and mixes the colours") {
  const Tensor pixels = input("pixels", {4, 2, 2, 3}, DataType::uint8);
  std::vector<std::uint8_t> bytes;
  for (int i = 0; i < 16; ++i) bytes.insert(bytes.end(), {static_cast<std::uint8_t>(i), 100, 200});
  std::vector<WarpSettings> settings(4);
  std::vector<SceneSettings> scenes(4);
  settings[1].x0 = settings[1].y0 = 1;
  scenes[1] = {1.5F, 1.5F, {{2, -2, 0}, {3, 0, -2}, {0, -2, -2}}, {{1, 0, 0}, {0, 0.5F, 1.5F}, {1, -1, 0}}};
  const auto floats = [](const auto& rows) {
    return Floats(reinterpret_cast<const float*>(rows.data()),
                  reinterpret_cast<const float*>(rows.data() + rows.size()));
  };
  const Tensor output = warp(pixels, constant({4, kWarpSettings}, floats(settings)),
                             {Floats(3, 0), Floats(3, 1.0F / 255)}, {}, constant({4, kSceneSettings}, floats(scenes)));
  for (const DevicePtr& device : all_devices()) {
    Plan plan = compile(device, {output});
    plan.set(pixels, bytes);
    plan.run();
    Floats first_two = plan.get(output);
    first_two.resize(24);
    CHECK(error_of(first_two, Floats{0, 1,  2,  3, 100, 100, 100, 100, 200, 200, 200, 200,
                                     7, 10, 13, 0, 255, 255, 255, 255, 0,   0,   0,   0}) < 1e-6);
  }
}

TEST_CASE("warped labels are the nearest pixel's, and zero outside the image and inside the box") {
  const Tensor bytes = input("bytes", {1, 2, 4, 1}, DataType::uint8);
  const Tensor output = warp_labels(bytes, constant({1, kWarpSettings}, {0.8F, 0, 1.3F, 0, 1, -0.4F, 0, 1, 1, 2}));
  for (const DevicePtr& device : all_devices()) {
    Plan plan = compile(device, {output});
    plan.set(bytes, std::vector<std::uint8_t>{1, 20, 3, 255, 50, 6, 70, 8});
    plan.run();
    CHECK(plan.get(output) == Floats{20, 3, 255, 0, 0, 70, 8, 0});
  }
}

}  // namespace
}  // namespace shohin::test
