#include "shohin/datasets/batcher.h"

#include <cmath>
#include <set>

#include "support/checks.h"

namespace shohin::test {
namespace {

/// Image i is one pixel of brightness i, and has the label i.
ImageCache numbered_images(int count) {
  Samples samples;
  for (int i = 0; i < count; ++i)
    samples.push_back({.image = {{1, 1}, 1, {static_cast<std::uint8_t>(i)}}, .labels = {static_cast<float>(i)}});
  return {samples, {{1, 1}, 1}};
}

TEST_CASE("an epoch deals each image once with its label, in an order set by the seed and the epoch") {
  const ImageCache images = numbered_images(12);
  Batcher batcher(images, 4);
  std::set<float> seen;
  for (Index step = 0; step < batcher.steps_per_epoch(); ++step) {
    const Batch& batch = batcher.at(step);
    CHECK(Floats(batch.pixels.begin(), batch.pixels.end()) == batch.labels);
    seen.insert(batch.labels.begin(), batch.labels.end());
  }
  CHECK(seen.size() == 12);
  const Floats later = batcher.at(4).labels;
  CHECK(Batcher(images, 4).at(4).labels == later);
  CHECK(Batcher(images, 4).at(1).labels != later);
  CHECK(Batcher(images, 4, {}, 1).at(4).labels != later);
  check_refused([&] { Batcher(images, 13); }, "the 12 training images");
}

TEST_CASE("the cache knows its images' mean and deviation") {
  const Normalisation statistics = numbered_images(5).statistics();
  CHECK(statistics.mean[0] * 255 == doctest::Approx(2));
  CHECK(statistics.std[0] * 255 == doctest::Approx(std::sqrt(2)));
}

TEST_CASE("augmentations are parsed as people type them") {
  CHECK(Augmentation::parse("Cutout:16, flip ,shift:4,affine:10").to_string() == "flip,shift:4,affine:10,cutout:16");
  CHECK(Augmentation::parse("none").to_string() == "none");
  check_refused([] { Augmentation::parse("flip,blur"); }, "no augmentation 'blur'");
  for (const char* text : {"shift", "shift:", "shift:-1", "shift:2.5"})
    check_refused([&] { Augmentation::parse(text); }, "shift:4");
}

TEST_CASE("flips and shifts land on whole pixels, and cover their range") {
  Random random(0, "draws");
  std::set<Floats> seen;
  for (int i = 0; i < 500; ++i) {
    const WarpSettings s = Augmentation{.flip = true, .shift = 1}.draw(random, {8, 6});
    CHECK(Floats{s.xy, s.yx, s.yy, s.right - s.left} == Floats{0, 0, 1, 0});
    seen.insert({s.xx, s.x0, s.y0});
  }
  CHECK(seen.size() == 18);
  CHECK(*seen.begin() == Floats{-1, 6, -1});
  CHECK(*seen.rbegin() == Floats{1, 1, 1});
}

TEST_CASE("an affine draw turns and zooms about the centre within its limits, and a cut-out has its size") {
  Random random(0, "draws");
  float widest = 0;
  for (int i = 0; i < 200; ++i) {
    const WarpSettings s = Augmentation{.affine = 30, .cutout = 4}.draw(random, {9, 5});
    CHECK(s.xx * 4 + s.xy * 2 + s.x0 == doctest::Approx(4));
    CHECK(s.yx * 4 + s.yy * 2 + s.y0 == doctest::Approx(2));
    CHECK(std::abs(std::hypot(s.xx, s.yx) - 1) <= 0.3001);
    CHECK(Floats{s.right - s.left, s.bottom - s.top} == Floats{4, 4});
    widest = std::max(widest, std::abs(std::atan2(s.yx, s.xx)));
  }
  CHECK(widest == doctest::Approx(0.5236).epsilon(0.02));
}

}  // namespace
}  // namespace shohin::test
