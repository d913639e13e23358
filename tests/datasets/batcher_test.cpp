#include "shohin/datasets/batcher.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <set>

#include "shohin/datasets/label_planes.h"
#include "support/images.h"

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
    CHECK(Floats(batch.pixels.begin(), batch.pixels.end()) == batch.tasks[0].values);
    seen.insert(batch.tasks[0].values.begin(), batch.tasks[0].values.end());
  }
  CHECK(seen.size() == 12);
  const Floats later = batcher.at(4).tasks[0].values;
  CHECK(Batcher(images, 4).at(4).tasks[0].values == later);
  CHECK(Batcher(images, 4).at(1).tasks[0].values != later);
  CHECK(Batcher(images, 4, {}, 1).at(4).tasks[0].values != later);
  check_refused([&] { Batcher(images, 13); }, "the 12 training images");
}

TEST_CASE("the cache knows its images' mean and deviation") {
  const Normalisation statistics = numbered_images(5).statistics();
  CHECK(statistics.mean[0] * 255 == doctest::Approx(2));
  CHECK(statistics.std[0] * 255 == doctest::Approx(std::sqrt(2)));
}

TEST_CASE("one cache serves any choice of its tasks") {
  const Task age{"age", {}, Task::Kind::regression};
  const ImageCache all(Samples{{.image = {{1, 1}, 1, {7}}, .labels = {1, 40}}}, {{1, 1}, 1}, {Task(), age});
  const ImageCache chosen = all.with_tasks({age});
  CHECK(chosen.labels(0, 0) == Floats{40});
  CHECK(&chosen.store() == &all.store());
  CHECK(chosen.digest() != all.digest());
  check_refused([&] { chosen.with_tasks({Task()}); }, "no labels for 'class'");
}

TEST_CASE("images past the memory cap stream from disk, and give the same batches") {
  Samples samples;
  for (int i = 0; i < 40; ++i) samples.push_back({.image = tinted_noise({5, 4}, 0, i), .labels = {1}});
  const ImageCache held(samples, {{5, 4}, 3});
  const ImageCache streamed(samples, {{5, 4}, 3}, {Task()}, {.memory = 2399});
  CHECK(held.store().memory_bytes() == 2400);
  CHECK(streamed.store().memory_bytes() == 0);
  CHECK(streamed.digest() == held.digest());
  Batcher expected(held, 4);
  Batcher actual(streamed, 4);
  for (Index step = 0; step < 21; ++step) CHECK(actual.at(step).pixels == expected.at(step).pixels);
}

TEST_CASE("a kept cache is used again only while no file and no setting has changed") {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  const Samples samples{{folder.write("a.pgm", "P5 1 1 255 a")}};
  const auto pixels = [&](const Preprocessing& p) {
    return ImageCache(samples, p, {}, {.folder = folder / "cache"}).image(0).pixels;
  };
  CHECK(pixels({{1, 1}, 1}) == Bytes{'a'});
  const fs::path kept = fs::directory_iterator(folder / "cache")->path();
  std::fstream(kept) << 'x';
  CHECK(pixels({{1, 1}, 1}) == Bytes{'x'});
  CHECK(pixels({{1, 1}, 3}) == Bytes(3, 'a'));
  CHECK(pixels({{3, 1}, 1}) == Bytes(3, 'a'));
  fs::resize_file(kept, 4);
  CHECK(pixels({{1, 1}, 1}) == Bytes{'a'});

  const auto time = fs::last_write_time(samples[0].file);
  fs::rename(folder.write("b.pgm", "P5 1 1 255 b"), samples[0].file);
  fs::last_write_time(samples[0].file, time);
  CHECK(pixels({{1, 1}, 1}) == Bytes{'b'});
}

TEST_CASE("fitted classes never blend, and fitted values keep 16 bits and leave out what is unknown") {
  const auto fitted = [](const Task& task, const Floats& labels, Index width) {
    Bytes planes(width * code_bytes(task));
    fit_labels({{std::ssize(labels), 1}, 1, labels}, task, {width, 1}, planes);
    return fmt::format("{}", fmt::join(labels_in(planes, task), " "));
  };
  const Task mask{"mask", {"a", "b", "c"}, Task::Kind::segmentation};
  CHECK(fitted(mask, {0, 2, 0, 2, kUnknown, 2}, 2) == "2 nan");
  CHECK(fitted(mask, {0, 2}, 4) == "0 0 2 2");
  CHECK(fitted({.kind = Task::Kind::dense_regression}, {0, 60'002, kUnknown, 7, kUnknown, kUnknown}, 3) ==
        "30001 7 nan");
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
