// How the trainer's batches reach a GPU.
#include "shohin/train/trainer.h"

#include "emulator.h"
#include "shohin/devices/cuda.h"
#include "shohin/nn/detection/head.h"
#include "support/images.h"

namespace shohin::test {
namespace {

constexpr Index kSide = 32;
constexpr Index kBatch = 4;
constexpr std::size_t kBatchBytes = kBatch * kSide * kSide * 3;

struct Log final : Observer {
  void on_step(const Progress& p) override { losses.push_back(static_cast<float>(p.loss)); }

  Floats losses;
  std::size_t bytes_of_a_step = 0;
};

/// A few steps on a class and a dense map, with augmentation.
Log train_on(const DevicePtr& device) {
  const Preprocessing preprocessing{{kSide, kSide}, 3, {Floats(3, 0.5F), Floats(3, 0.25F)}};
  const std::vector<Task> tasks{{"class", {"a", "b"}}, {"maps", {}, Task::Kind::dense_regression, 3}};
  const ScratchFolder folder;
  Samples samples;
  for (int i = 0; i < 48; ++i) {
    const std::string file = folder.write(fmt::format("{}.png", i), png_of(tinted_noise({kSide, kSide}, i % 2, i)));
    const auto coding = std::make_shared<PixelCoding>(PixelCoding{.channels = 3});
    samples.push_back({file, {}, {static_cast<float>(i % 2), 0}, {{file, coding}}});
  }
  const ImageCache images(samples, preprocessing, tasks);
  const ImageCache none({}, preprocessing, tasks);

  const Scope s;
  const Tensor x = input("x", {1, 3, kSide, kSide});
  const Tensors heads{linear(s / "class", global_average_pool(x), 2), conv(s / "maps", x, 3) * 100};
  const Model model{"", {{x}, heads}, preprocessing, tasks};
  const Recipe recipe{
      .epochs = 2, .batch = kBatch, .schedule = {.peak = 0.1F}, .augmentation = {.flip = true, .shift = 2}};
  Trainer trainer(model, {images, none}, recipe, device);
  Log log;
  for (int step = 0; step < 6; ++step) {
    const std::size_t before = emulator::counts().uploaded_bytes;
    trainer.step(log);
    log.bytes_of_a_step = emulator::counts().uploaded_bytes - before;
  }
  return log;
}

TEST_CASE("images that fit stay on the GPU, others stream to it, and both train as on the CPU") {
  const Floats expected = train_on(open_cpu()).losses;
  const DevicePtr gpu = open_cuda({.tf32 = false});
  const Log held = train_on(gpu);
  CHECK(held.bytes_of_a_step < kBatchBytes / 20);
  CHECK(error_of(held.losses, expected) < tolerance_on(gpu));

  const emulator::Fitted nearly_full({.memory = emulator::machine().memory - gpu->free_bytes() + 2'000'000});
  const Log streamed = train_on(gpu);
  CHECK(streamed.bytes_of_a_step > kBatchBytes);
  CHECK(streamed.losses == held.losses);
}

TEST_CASE("a detector trains on mosaics as on the CPU") {
  const Preprocessing preprocessing{{kSide, kSide}, 3, {Floats(3, 0.5F), Floats(3, 0.25F)}, true};
  const std::vector<Task> tasks{{"boxes", {"a", "b"}, Task::Kind::detection}};
  Samples samples;
  for (int i = 0; i < 8; ++i)
    samples.push_back(
        {.image = tinted_noise({40, 30}, i % 2, i), .labels = {0}, .boxes = {{0.1F, 0.1F, 0.8F, 0.9F, i % 2}}});
  const ImageCache images(samples, preprocessing, tasks);
  const ImageCache none({}, preprocessing, tasks);
  const auto losses_on = [&](const DevicePtr& device) {
    const Tensor x = input("x", {1, 3, kSide, kSide});
    Tensors grids;
    for (const Index stride : kStrides) {
      const Tensor cells = average_pool(x, {.kernel = stride});
      grids.push_back(grid_output(Scope() / stride, cells, cells, 4, 2));
    }
    const Model model{"", {{x}, {concat(grids, 2)}}, preprocessing, tasks};
    const Recipe recipe{.epochs = 2,
                        .batch = kBatch,
                        .schedule = {.peak = 0.1F},
                        .augmentation = {.zoom = 20, .colour = 20, .mosaic = true}};
    Log log;
    train(model, {images, none}, recipe, device, log);
    return log.losses;
  };
  const Floats expected = losses_on(open_cpu());
  CHECK(expected[0] > 0.5);
  CHECK(error_of(losses_on(open_cuda({.tf32 = false})), expected) < 1e-4);
}

}  // namespace
}  // namespace shohin::test
