// Tasks of every kind: their labels in a plan, their losses, their heads and their scores.
#include "shohin/nn/head.h"
#include "shohin/nn/losses.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/ops.h"
#include "shohin/train/trainer.h"
#include "support/images.h"

namespace shohin::test {
namespace {

using enum Task::Kind;

const std::vector<Task> kTasks{{"class", {"a", "b"}},
                               {"size", {}, regression},
                               {"mask", {"a", "b", "c"}, segmentation},
                               {"maps", {}, dense_regression, 3}};

TEST_CASE("dense labels move with their image, and are unknown where it is padded or cut out") {
  const ScratchFolder folder;
  Image ramps{{20, 16}, 3};
  for (int i = 0; i < 20 * 16; ++i) {
    for (const int value : {50 + i % 20 * 10, 50 + i / 20 * 10, 255}) ramps.pixels.push_back(value);
  }
  const std::string file = folder.write("ramps.png", png_of(ramps));
  const Sample sample{file, {}, {0}, {{file, std::make_shared<PixelCoding>(PixelCoding{.channels = 3})}}};
  const Preprocessing as_bytes{ramps.size, 3, {Floats(3, 0), Floats(3, 1 / 255.0F)}};
  const ImageCache images(Samples(8, sample), as_bytes, {kTasks[3]});
  const LabelledBatch inputs(as_bytes, {kTasks[3]}, {8});
  const auto& [values, known] = inputs.labels(0);
  const Tensor blue = slice(inputs.images(), 1, {2, 3});
  const Tensor inside = relu(blue - 254);
  const Tensor distance = max(abs(values - inputs.images()) * inside);
  const Tensor labelled_blanks = sum(known * equal(blue, scalar(0)));
  const Tensor share_known = mean(known);
  Plan plan = compile(open_cpu(), {distance, labelled_blanks, share_known});
  inputs.feed(plan, Batcher(images, 8, {.flip = true, .shift = 3, .affine = 20, .cutout = 5}).at(0));
  plan.run();
  CHECK(plan.item(distance) < 5.1);  // Half a pixel.
  CHECK(plan.item(labelled_blanks) == 0);
  CHECK(plan.item(share_known) == doctest::Approx(0.75).epsilon(0.1));
}

TEST_CASE("a missing label counts in no loss and no gradient, even if all are missing") {
  const Parameter outputs("outputs", {3, 2}, {0, 1, 5, -5, 2, 2});
  const auto results = [&](const Floats& flags) {
    const Tensor known = constant({3, 1}, flags);
    const Tensor labels = constant({3, 1}, {1, 1, 0});
    const Tensor classes = masked_cross_entropy(outputs, labels, known, 0.2F);
    const Tensor values = masked_l1_loss(slice(outputs, 1, {0, 1}), labels, known);
    return eval_all(open_cpu(), {classes, values, grad(classes + values, {outputs})[0]});
  };
  const auto some = results({1, 0, 1});
  CHECK(some[0][0] == doctest::Approx((0.1 * 1.313262 + 0.9 * 0.313262 + 0.693147) / 2));
  CHECK(some[1][0] == 1.5);
  CHECK(error_of(some[2], Floats{-0.415529F, -0.084471F, 0, 0, 0.3F, 0.2F}) < 1e-5);
  CHECK(results({0, 0, 0}) == std::vector<Floats>{{0}, {0}, Floats(6)});
}

TEST_CASE("every network takes heads of every kind at any size, and gives them up again") {
  for (const char* name : {"resnet9:0.1", "resnet18:0.1", "mobilenet:0.1", "mobilenet-dense:0.1", "snas:2@1-0-1"}) {
    INFO(std::string(name));
    const Graph plain = find_in_zoo(name)->build(3, 44, 36, 5);
    const Graph network = with_new_heads(plain, kTasks, 0);
    std::vector<Shape> shapes;
    for (const Tensor& output : network.outputs) shapes.push_back(output.shape());
    CHECK(shapes == std::vector<Shape>{{1, 2}, {1, 1}, {1, 3, 44, 36}, {1, 3, 44, 36}});
    CHECK(network.parameters().size() - head_of(network).size() == plain.parameters().size() - 2);
    CHECK(with_new_heads(network, kTasks, 1).parameters().size() == network.parameters().size());
  }
}

TEST_CASE("one network learns tasks of all four kinds at once, from rows that each lack a label") {
  const ScratchFolder folder;
  const auto classes = std::make_shared<PixelCoding>(PixelCoding{.classes = {{0, 0}, {1, 1}}});
  const auto colours = std::make_shared<PixelCoding>(PixelCoding{.channels = 3});
  Samples samples;
  for (int i = 0; i < 70; ++i) {
    const int colour = i % 2;
    const int rows = 1 + i % 7;
    Image bar{{8, 8}, 3, Bytes(192)};
    Image mask{{8, 8}, 1, Bytes(64)};
    for (int pixel = 0; pixel < 8 * rows; ++pixel) bar.pixels[3 * pixel + colour] = 200, mask.pixels[pixel] = 1;
    const std::string file = folder.write(fmt::format("{}.png", i), png_of(bar));
    Sample sample{file, {}, {static_cast<float>(colour), 1e4F * static_cast<float>(rows), 0, 0}};
    sample.maps = {{}, {}, {folder.write(fmt::format("{}-mask.png", i), png_of(mask)), classes}, {file, colours}};
    if (const int missing = i % 5; missing < 4) sample.labels[missing] = kUnknown, sample.maps[missing] = {};
    samples.push_back(sample);
  }
  const Preprocessing preprocessing{{8, 8}, 3, {Floats(3, 0.5F), Floats(3, 0.5F)}};
  const ImageCache images(samples, preprocessing, kTasks);
  Model model{"", with_new_heads(find_in_zoo("resnet9:0.1")->build(3, 8, 8, 1), kTasks, 0), preprocessing, kTasks};
  for (std::size_t t = 0; t < kTasks.size(); ++t) scale_to_labels(model, t, images);
  const DevicePtr cpu = open_cpu({.threads = 1});
  Observer silent;
  train(model, {images, images}, {.epochs = 60, .batch = 16, .schedule = {.peak = 0.02F}}, cpu, silent);
  for (const TaskScore& task : score(model, images, cpu).tasks) {
    INFO(task.task().name);
    CHECK(task.verdicts().size() == 56);
    CHECK(task.merit() > 0.75);
  }
}

TEST_CASE("scores are those worked out by hand") {
  TaskScore mask(kTasks[2]);
  mask.add(0, Floats{0, 0, 0, 1, kUnknown}, {{0, 0, 1, 1, 2}});
  mask.add(1, Floats{kUnknown}, {{2}});
  CHECK(mask.verdicts().size() == 1);
  CHECK(mask.metrics()[0].value == doctest::Approx((2.0 / 3 + 1.0 / 2) / 2));
  CHECK(mask.metrics()[1].value == 0.75);
  CHECK(mask.baseline().value == 0.75);

  TaskScore size(kTasks[1]);
  for (const float label : {-10.0F, 20.0F, kUnknown, 50.0F}) size.add(0, Floats{label}, {{14}});
  CHECK(size.metrics()[0].value == 22);
  CHECK(size.baseline().value == 20);

  TaskScore maps(kTasks[3]);
  maps.add(0, Floats{1, 7, kUnknown, 1000}, {{0, 8, 9, 999}});
  CHECK(maps.metrics()[0].value == 1);
  CHECK(maps.baseline().value == 2);  // Each channel has its own median.
  CHECK(Scores{1, {TaskScore(kTasks[0]), size}}.merit() == doctest::Approx(1 - 22.0 / 20));
}

}  // namespace
}  // namespace shohin::test
