#include <cmath>
#include <thread>

#include "runtime/allocations.h"
#include "runtime/fixtures.h"
#include "shohin/model/predictor.h"
#include "shohin/ops/ops.h"

namespace shohin::test {
namespace {

constexpr shohin_pixel_format kFormats[] = {SHOHIN_RGB,  SHOHIN_BGR,  SHOHIN_RGBA, SHOHIN_BGRA,
                                            SHOHIN_GREY, SHOHIN_NV12, SHOHIN_YUYV};

Bytes fitted(const Model& model, const Image& image) {
  Bytes pixels(model.preprocessing.image_bytes());
  model.preprocessing.fit(image, pixels);
  return pixels;
}

/// The network's input for an image, normalised by hand.
Floats normalised(const Model& model, const Image& image) {
  const Bytes pixels = fitted(model, image);
  Floats values;
  for (Index c = 0; c < model.preprocessing.channels; ++c) {
    for (std::size_t at = c; at < pixels.size(); at += model.preprocessing.channels)
      values.push_back((pixels[at] / 255.0F - 0.4F) / 0.3F);
  }
  return values;
}

Floats trainers_output(const Model& model, const Image& image) {
  return eval(model.network({constant(model.network.inputs[0].shape(), normalised(model, image))})[0]);
}

/// Its output is its input, in grey levels.
Model mirror(Index channels) {
  const Tensor x = input("x", {1, channels, 16, 24});
  const Normalisation none{Floats(channels, 0), Floats(channels, 1.0F / 255)};
  return {"", {{x}, {x}}, {{24, 16}, channels, none}, {{"pixels", {}, Task::Kind::tensor}}};
}

TEST_CASE("every kind of network gives the trainer's outputs, on every instruction set and with any threads") {
  const Image image = photo({61, 37}, 100);
  for (const char* name : {"snas:4@1-1-1", "mobilenet:0.1", "mobilenet-dense:0.25", "resnet9:0.1", "resnet18:0.1"}) {
    const Model model = model_from_zoo(name);
    const Floats expected = trainers_output(model, image);
    CHECK(error_of(trainers_output(model, photo({61, 37}, 101)), expected) > 0.01);
    for (const std::string& isa : cpu_isas()) {
      const ModelHandle opened = open(model, {.isa = isa.c_str()});
      CHECK(shohin_model_describe(opened.get())->isa == isa);
      for (const int threads : {1, 3}) {
        INFO(std::string(name), " on ", isa, " with ", threads);
        CHECK(error_of(output_for(context_for(opened, threads), Encoded(image, SHOHIN_RGB).frame), expected) < 1e-3);
      }
    }
  }
}

TEST_CASE("values, masks and maps come in the size that is asked for, and without allocating") {
  using enum Task::Kind;
  const Tensor x = input("images", {1, 3, 1, 2});
  const Model model{
      "",
      {{x}, {x, x * 10, mean(slice(x, 1, {0, 1}), {.axes = {2, 3}}) * 100}},
      {{2, 1}, 3, {Floats(3, 0), Floats(3, 1)}},
      {{"mask", {"r", "g", "b"}, segmentation}, {"maps", {}, dense_regression, 3}, {"red", {}, regression}}};
  const ContextHandle context = context_for(open(model));
  Floats values{1, 0, 0, 0.25F, 0.5F, 0.75F};
  REQUIRE(shohin_run_tensor(context.get(), values.data(), values.size()) == SHOHIN_OK);
  float red = 0;
  std::vector<std::uint16_t> mask(8);
  Floats maps(12);
  bool failed = true;
  const auto get_all = [&] {
    failed = shohin_get_value(context.get(), "red", &red) ||
             shohin_get_mask(context.get(), "mask", 4, 2, mask.data(), mask.size()) ||
             shohin_get_maps(context.get(), "maps", 2, 2, maps.data(), maps.size());
  };
  CHECK(allocations_during(get_all).count == 0);
  CHECK_FALSE(failed);
  CHECK(red == 50);
  CHECK(mask == std::vector<std::uint16_t>{0, 0, 2, 2, 0, 0, 2, 2});
  CHECK(maps == Floats{10, 0, 10, 0, 0, 2.5F, 0, 2.5F, 5, 7.5F, 5, 7.5F});

  check_status(shohin_get_mask(context.get(), "mask", 4, 3, mask.data(), 8), SHOHIN_BAD_ARGUMENT, "an array of 8");
  check_status(shohin_get_value(context.get(), "mask", &red), SHOHIN_BAD_ARGUMENT, "no regression");
  values[2] = NAN;
  REQUIRE(shohin_run_tensor(context.get(), values.data(), values.size()) == SHOHIN_OK);
  check_status(shohin_get_mask(context.get(), "mask", 4, 2, mask.data(), 8), SHOHIN_NOT_FINITE, "not finite");
}

TEST_CASE("a frame is classified as a predictor classifies it, and so is the raw tensor") {
  for (const Index channels : {1, 3}) {
    const Model model = model_from_zoo("resnet9:0.1", channels);
    const Image image = photo({50, 81}, 100);
    const Answer expected = Predictor(model, open_cpu(), 1).predict(fitted(model, image))[0][0];
    const ContextHandle context = context_for(open(model));  // It outlives the model's handle.
    const auto check_result = [&] {
      shohin_classification best;
      REQUIRE(shohin_get_classification(context.get(), "pet", &best) == SHOHIN_OK);
      CHECK(best.label == model.tasks[0].classes[expected.label()]);
      CHECK(best.score == doctest::Approx(expected.score).epsilon(1e-4));
      REQUIRE(best.class_count == 3);
      CHECK(best.scores[best.index] == best.score);
      CHECK(best.scores[0] + best.scores[1] + best.scores[2] == doctest::Approx(1));
    };
    output_for(context, Encoded(image, SHOHIN_BGR).frame);
    check_result();
    output_for(context, Encoded(photo({9, 9}, 101), SHOHIN_BGR).frame);
    const Floats values = normalised(model, image);
    REQUIRE(shohin_run_tensor(context.get(), values.data(), values.size()) == SHOHIN_OK);
    check_result();
  }
}

TEST_CASE("every pixel format gives the network the same image, whatever its stride") {
  const Image image = photo({200, 122}, 0);
  for (const Index channels : {1, 3}) {
    const ContextHandle context = context_for(open(mirror(channels)));
    const Floats expected = output_for(context, Encoded(image, SHOHIN_RGB).frame);
    for (const shohin_pixel_format format : kFormats) {
      if (format == SHOHIN_GREY && channels == 3) continue;
      INFO("format ", format);
      const Floats packed = output_for(context, Encoded(image, format).frame);
      // Grey and YUV were rounded once more than RGB, and YUV has half the colours.
      CHECK(error_of(packed, expected, 255) * 255 <= (format < SHOHIN_GREY ? 0 : 2.01));
      CHECK(output_for(context, Encoded(image, format, 5).frame) == packed);
    }
  }
}

TEST_CASE("each YUV encoding decodes its own red, from a chroma plane that lies apart") {
  const ContextHandle context = context_for(open(mirror(3)));
  const std::uint8_t reds[][3] = {{81, 90, 240}, {63, 102, 240}, {76, 85, 255}};
  for (const int yuv : {SHOHIN_BT601, SHOHIN_BT709, SHOHIN_FULL_RANGE_BT601}) {
    const Bytes luma(4, reds[yuv][0]);
    const Floats rgb = output_for(context, {luma.data(), 2, 2, 0, SHOHIN_NV12, &reds[yuv][1], yuv});
    CHECK(error_of({rgb.front(), rgb[rgb.size() / 2], rgb.back()}, Floats{255, 0, 0}) * 255 <= 1.01);
  }
}

TEST_CASE("no frame allocates: not the first, and not one of another size or format") {
  Model model = model_from_zoo("mobilenet:0.1");
  // An output that is not stored row-major.
  model.network.outputs.push_back(reshape(model.network.inputs[0], {8, 6, -1}));
  model.tasks.push_back({"the second task, whose name is long", {}, Task::Kind::tensor});
  const Bytes pixels(std::size_t{4} * 700 * 400, 90);
  const Floats tensor(model.network.inputs[0].elements());
  const ModelHandle opened = open(model);
  for (const int threads : {1, 2}) {
    std::thread([&] {  // A new thread has no helpers left over from earlier tests.
      ContextHandle context(nullptr, shohin_context_destroy);
      CHECK(allocations_during([&] { context = context_for(opened, threads); }).count > 0);
      int failures = 0;
      const auto run_frames = [&] {
        shohin_classification best;
        shohin_tensor raw;
        for (const shohin_pixel_format format : kFormats) {
          for (const int width : {24, 2, 700}) {
            const shohin_frame frame{pixels.data(), width, width == 24 ? 16 : 400, 0, format};
            failures += shohin_run_frame(context.get(), &frame) +
                        shohin_get_classification(context.get(), "pet", &best) +
                        shohin_get_tensor(context.get(), model.tasks[1].name.c_str(), &raw);
          }
        }
        failures += shohin_run_tensor(context.get(), tensor.data(), tensor.size());
      };
      CHECK(allocations_during(run_frames).count == 0);
      CHECK(failures == 0);
    })
        .join();
  }
}

TEST_CASE("contexts on different threads share a model") {
  const ModelHandle model = open(model_from_zoo("snas:4@1-1-1"));
  constexpr int kThreads = 3;
  std::vector<Floats> outputs(kThreads);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&, i] {
        const shohin_context_options one{.threads = 1};
        shohin_context* created = nullptr;
        shohin_context_create(model.get(), &one, &created);
        const ContextHandle context(created, shohin_context_destroy);
        for (int run = 20; run >= 0; --run)
          outputs[i] = output_for(context, Encoded(photo({30, 20}, i + run), SHOHIN_RGB).frame);
      });
    }
  }
  for (int i = 0; i < kThreads; ++i)
    CHECK(error_of(outputs[i], output_for(context_for(model), Encoded(photo({30, 20}, i), SHOHIN_RGB).frame)) == 0);
}

TEST_CASE("a context takes no copy of the weights") {
  const Tensor x = input("x", {1, 3, 16, 24});
  Model model = mirror(3);
  model.network = {{x}, {linear(reshape(x, {0, -1}), Parameter::filled("weight", {1000, x.elements()}, 1))}};
  const ModelHandle opened = open(model);
  const std::size_t weights = sizeof(float) * 1000 * x.elements();
  CHECK(shohin_model_describe(opened.get())->weight_bytes == doctest::Approx(weights).epsilon(0.05));
  CHECK(allocations_during([&] { context_for(opened); }).bytes < weights / 2);
}

TEST_CASE("a model in a file describes itself") {
  const ScratchFolder folder;
  save_model(model_from_zoo("resnet9:0.05"), folder / "model");
  shohin_model* model = nullptr;
  REQUIRE(shohin_model_open((folder / "model").c_str(), nullptr, &model) == SHOHIN_OK);
  const shohin_model_info& info = *shohin_model_describe(model);
  CHECK(info.architecture == std::string("resnet9:0.05"));
  CHECK(Shape{info.width, info.height, info.channels} == Shape{24, 16, 3});
  CHECK(Floats{info.mean[2], info.std[2]} == Floats{0.4F, 0.3F});
  REQUIRE(info.task_count == 1);
  const shohin_task& task = *info.tasks[0];
  CHECK(task.name == std::string("pet"));
  CHECK(task.kind == SHOHIN_CLASSIFICATION);
  CHECK(std::vector<std::string>(task.classes, task.classes + task.class_count) ==
        std::vector<std::string>{"cat", "dog", "ü"});
  CHECK(Shape(task.shape, task.shape + task.rank) == Shape{1, 3});
  shohin_model_close(model);
}

TEST_CASE("a wrong call gets a status that names the mistake, and leaves no stale result") {
  const ModelHandle model = open(mirror(1));
  const ContextHandle context = context_for(model);
  const auto check_bad = [](shohin_status status, const char* words) {
    check_status(status, SHOHIN_BAD_ARGUMENT, words);
  };
  const Bytes pixels(64);
  shohin_tensor tensor;
  check_bad(shohin_get_tensor(context.get(), nullptr, &tensor), "nothing has run");
  const auto check_frame = [&](const shohin_frame& frame, const char* words) {
    CHECK_FALSE(output_for(context, {pixels.data(), 2, 2}).empty());
    check_bad(shohin_run_frame(context.get(), &frame), words);
    check_bad(shohin_get_tensor(context.get(), nullptr, &tensor), "the last run failed");
  };
  check_frame({nullptr, 2, 2}, "null");
  check_frame({pixels.data(), 2, -1}, "2x-1");
  check_frame({pixels.data(), 40000, 1}, "1 to 32768");
  check_frame({pixels.data(), 4, 2, 4}, "stride is 4");
  check_frame({pixels.data(), 2, 2, 0, 99}, "no pixel format 99");
  check_frame({pixels.data(), 3, 2, 0, SHOHIN_YUYV}, "even width");
  check_frame({pixels.data(), 2, 3, 0, SHOHIN_NV12}, "even height");
  check_frame({.pixels = pixels.data(), .width = 2, .height = 2, .reserved = {0, 1}}, "reserved");

  const float one = 1;
  shohin_classification best;
  check_bad(shohin_run_tensor(context.get(), &one, 1), "takes 384 floats");
  check_bad(shohin_run_frame(nullptr, nullptr), "`context` is NULL");
  check_bad(shohin_get_tensor(context.get(), "boxes", &tensor), "it has 'pixels'");
  check_bad(shohin_get_classification(context.get(), nullptr, &best), "use shohin_get_tensor");

  shohin_context* no_context = context.get();
  const shohin_context_options negative{.threads = -1};
  check_bad(shohin_context_create(model.get(), &negative, &no_context), "threads");
  CHECK(no_context == nullptr);
  shohin_model* no_model = model.get();
  const auto open_with = [&](const shohin_model_options& options) {
    return shohin_model_open_memory(pixels.data(), pixels.size(), &options, &no_model);
  };
  check_bad(open_with({.isa = "mmx"}), "'mmx'");
  check_bad(open_with({.device = "gpu"}), "neither cpu nor cuda");
  check_bad(open_with({.device = "cuda"}), "this build has no CUDA back end");
  check_bad(open_with({.precision = "tf32"}), "needs the device cuda");
  check_bad(shohin_model_open(nullptr, nullptr, &no_model), "`path` is NULL");
  CHECK(no_model == nullptr);
}

TEST_CASE("scores that are not numbers are an error, not a label") {
  Model model = mirror(3);
  model.network.outputs = {global_average_pool(model.network.inputs[0])};
  model.tasks = {{.classes = {"r", "g", "b"}}};
  const ContextHandle context = context_for(open(model));
  const Floats values(model.network.inputs[0].elements(), NAN);
  REQUIRE(shohin_run_tensor(context.get(), values.data(), values.size()) == SHOHIN_OK);
  shohin_classification best;
  check_status(shohin_get_classification(context.get(), nullptr, &best), SHOHIN_NOT_FINITE, "not finite");
}

}  // namespace
}  // namespace shohin::test
