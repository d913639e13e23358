// Boxes follow their pixels through the letterbox and every augmentation.
#include "shohin/model/boxes.h"
#include "shohin/train/labelled_batch.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

constexpr Index kSide = 64;

/// A red object on black, in an image of any proportions.
Sample red_object(Random& random) {
  const ImageSize size{4 * random.integer(8, 30), 4 * random.integer(8, 30)};
  Sample sample{.image = {size, 3}, .labels = {0}, .boxes = {{0.25F, 0.5F, 0.75F, 1}}};
  for (Index i = 0; i < size.width * size.height; ++i) {
    const bool inside =
        i / size.width >= size.height / 2 && std::abs(2 * (i % size.width) + 1 - size.width) < size.width / 2;
    sample.image.pixels.insert(sample.image.pixels.end(), {static_cast<std::uint8_t>(inside ? 255 : 0), 0, 0});
  }
  return sample;
}

TEST_CASE("each box of an augmented batch is filled by its object, and most of the objects are in boxes") {
  Random random(0, "scenes");
  Samples samples;
  while (samples.size() < 8) samples.push_back(red_object(random));
  const Preprocessing preprocessing{{kSide, kSide}, 3, {Floats(3, 0), Floats(3, 1)}, true};
  const std::vector<Task> tasks{{"boxes", {"red"}, Task::Kind::detection}};
  const ImageCache images(samples, preprocessing, tasks);
  for (const char* augmentation : {"none", "flip,shift:9,zoom:50", "flip,zoom:50,mosaic"}) {
    INFO(std::string(augmentation));
    Batcher batcher(images, 8, Augmentation::parse(augmentation));
    const LabelledBatch inputs(preprocessing, tasks, batcher.form());
    Plan plan = compile(open_cpu(), {inputs.images()});
    double boxed = 0;
    double all = 0;
    for (Index step = 0; step < 5; ++step) {
      const Batch& batch = batcher.at(step);
      inputs.feed(plan, batch);
      plan.run();
      const Floats pixels = plan.get(inputs.images());
      const auto redness = [&](Index n, const Box& box) {
        double sum = 0;
        for (Index i = 0; i < kSide * kSide; ++i) {
          const auto [y, x] = std::div(i, kSide);
          const Box pixel = moved({0, 0, 1, 1}, 1, 1, static_cast<float>(x), static_cast<float>(y));
          sum +=
              shared_area(pixel, box) * (pixels[3 * n * kSide * kSide + i] - pixels[(3 * n + 1) * kSide * kSide + i]);
        }
        return sum;
      };
      for (Index n = 0; n < 8; ++n) {
        all += redness(n, {0, 0, kSide, kSide});
        for (const Box& box : batch.boxes[n]) {
          CHECK(redness(n, box) > 0.85 * area_of(box));
          boxed += redness(n, box);
        }
      }
    }
    CHECK(boxed > 0.85 * all);
  }
}

}  // namespace
}  // namespace shohin::test
