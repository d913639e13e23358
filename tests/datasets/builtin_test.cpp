#include <set>

#include "shohin/datasets/dataset.h"
#include "shohin/datasets/label_map.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

TEST_CASE("a generated set is the same each time, and has no image twice") {
  for (const auto& [location, count] : {std::pair{"builtin:digit-tasks", 1797}, {"builtin:shapes", 500}}) {
    const Dataset first = open_dataset(location);
    const Dataset second = open_dataset(location);
    std::set<std::uint64_t> images;
    for (const Split split : {kTrain, kVal, kTest}) {
      CHECK_FALSE(first.splits[split].empty());
      CHECK(std::ranges::equal(first.splits[split], second.splits[split], {}, fingerprint, fingerprint));
      for (const Sample& sample : first.splits[split]) images.insert(content_digest(sample));
    }
    CHECK(std::ssize(images) == count);
  }
}

TEST_CASE("a digit is drawn in the colour of its label") {
  const Dataset data = open_dataset("builtin:digit-tasks", {.tasks = "colour"});
  CHECK(std::ranges::all_of(data.splits[kTrain], [](const Sample& sample) {
    const auto& pixels = sample.image.pixels;
    return (std::ranges::max_element(pixels) - pixels.begin()) % 3 == std::lround(sample.labels[0]);
  }));
}

TEST_CASE("the shapes' normals have unit length, and give their shading") {
  const Dataset data = open_dataset("builtin:shapes", {.tasks = "shading,normals"});
  for (const Sample& sample : data.splits[kVal]) {
    const Floats normals = read_label_map(sample.maps[1]).values;
    Floats lengths;
    Floats shading;
    for (std::size_t at = 0; at < normals.size(); at += 3) {
      const auto axis = [&](int i) { return normals[at + i] / 127.5F - 1; };
      lengths.push_back(std::hypot(axis(0), axis(1), axis(2)));
      shading.push_back(255 * (0.15F + 0.85F * std::max(0.0F, -0.48F * axis(0) - 0.6F * axis(1) + 0.64F * axis(2))));
    }
    CHECK(error_of(lengths, Floats(1024, 1)) < 0.01);
    CHECK(error_of(read_label_map(sample.maps[0]).values, shading) < 0.015);
  }
}

TEST_CASE("a sample's fingerprint covers labels that are in memory") {
  Sample sample = open_dataset("builtin:shapes").splits[kTrain][0];
  const std::uint64_t before = fingerprint(sample);
  ++sample.maps[2].image.pixels[0];
  CHECK(fingerprint(sample) != before);
}

}  // namespace
}  // namespace shohin::test
