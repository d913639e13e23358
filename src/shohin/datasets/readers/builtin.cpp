// The sets that need no files, by name, and the one with several tasks that is made from the digits.
#include <numbers>

#include "shohin/core/error.h"
#include "shohin/core/random.h"
#include "shohin/datasets/readers/readers.h"

namespace shohin {
namespace {

/// Between a grey image's pixels, whose centres are whole numbers. It is black outside.
float interpolated(const Image& image, float x, float y) {
  const auto left = static_cast<Index>(std::floor(x));
  const auto top = static_cast<Index>(std::floor(y));
  float sum = 0;
  for (const Index row : {top, top + 1}) {
    for (const Index column : {left, left + 1}) {
      if (row < 0 || row >= image.size.height || column < 0 || column >= image.size.width) continue;
      const float weight = (1 - std::abs(x - static_cast<float>(column))) * (1 - std::abs(y - static_cast<float>(row)));
      sum += weight * static_cast<float>(image.pixels[row * image.size.width + column]);
    }
  }
  return sum;
}

/// Enlarged, turned clockwise about its centre, and in one of the three primary colours.
Image redrawn(const Image& digit, Index colour, float degrees) {
  constexpr Index kSide = 16;
  constexpr float kZoom = 1.75F;  // Under 2, so that a turned digit stays inside.
  const float radians = degrees * std::numbers::pi_v<float> / 180;
  const float cosine = std::cos(radians) / kZoom;
  const float sine = std::sin(radians) / kZoom;
  const auto middle = [](Index side) { return static_cast<float>(side - 1) / 2; };
  Image image{{kSide, kSide}, 3};
  for (Index row = 0; row < kSide; ++row) {
    for (Index column = 0; column < kSide; ++column) {
      const float x = static_cast<float>(column) - middle(kSide);
      const float y = static_cast<float>(row) - middle(kSide);
      const float ink = interpolated(digit, middle(digit.size.width) + cosine * x + sine * y,
                                     middle(digit.size.height) - sine * x + cosine * y);
      for (Index c = 0; c < 3; ++c) image.pixels.push_back(std::lround(c == colour ? ink : ink / 2));
    }
  }
  return image;
}

Dataset builtin_digit_tasks() {
  constexpr Index kMostDegrees = 45;
  Dataset dataset = builtin_digits();
  dataset.tasks[0].name = "digit";
  dataset.tasks.push_back({"colour", {"red", "green", "blue"}});
  dataset.tasks.push_back({.name = "angle", .kind = Task::Kind::regression});
  Random random(0, "digit tasks");
  for (Sample& sample : dataset.splits[kTrain]) {
    const Index colour = random.integer(0, 2);
    const auto degrees = static_cast<float>(random.integer(-kMostDegrees, kMostDegrees));
    sample.image = redrawn(sample.image, colour, degrees);
    sample.labels.insert(sample.labels.end(), {static_cast<float>(colour), degrees});
  }
  return dataset;
}

/// A sample's split follows from its pixels, unless it has a group. Another processor may round those differently.
Dataset cut_by_position(Dataset dataset) {
  for (Index position = 0; Sample& sample : dataset.splits[kTrain]) sample.group = std::to_string(position++);
  return dataset;
}

}  // namespace

Dataset read_builtin(std::string_view location) {
  if (location == "builtin:digits") return builtin_digits();
  if (location == "builtin:digit-tasks") return cut_by_position(builtin_digit_tasks());
  if (location == "builtin:digit-scenes") return cut_by_position(builtin_digit_scenes());
  if (location == "builtin:shapes") return cut_by_position(builtin_shapes());
  throw InputError(
      "there is no {}; the built-in sets are builtin:digits, builtin:digit-tasks, builtin:digit-scenes and "
      "builtin:shapes",
      location);
}

}  // namespace shohin
