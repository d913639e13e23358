// builtin:digit-scenes: rows of handwritten digits on coloured paper, with a box around each.
#include <algorithm>
#include <utility>

#include "shohin/core/random.h"
#include "shohin/datasets/readers/boxes.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/model/preprocessing.h"

namespace shohin {
namespace {

constexpr ImageSize kSize{96, 64};
constexpr Index kScenes = 600;

using Colour = std::array<Index, 3>;

Colour random_colour(Random& random, Index least, Index most) {
  return {random.integer(least, most), random.integer(least, most), random.integer(least, most)};
}

/// Returns the box around its ink, in pixels.
Box write_digit(Image& paper, const Image& digit, const Placement& place, const Colour& ink) {
  constexpr Index kVisible = 64;
  std::vector<std::uint8_t> cover(place.size.width * place.size.height);
  Preprocessing{place.size, 1}.fit(digit, cover);
  Box box{INFINITY, INFINITY, 0, 0};
  for (Index y = place.top, i = 0; y < place.top + place.size.height; ++y) {
    for (Index x = place.left; x < place.left + place.size.width; ++x, ++i) {
      for (Index c = 0; c < 3; ++c) {
        std::uint8_t& pixel = paper.pixels[(y * kSize.width + x) * 3 + c];
        pixel = (pixel * (Index{255} - cover[i]) + ink[c] * cover[i]) / 255;
      }
      if (cover[i] < kVisible) continue;
      const auto [u, v] = std::pair(static_cast<float>(x), static_cast<float>(y));
      box = {std::min(box.left, u), std::min(box.top, v), std::max(box.right, u + 1), std::max(box.bottom, v + 1)};
    }
  }
  return box;
}

}  // namespace

Dataset builtin_digit_scenes() {
  Dataset dataset = builtin_digits();
  const Samples digits = std::exchange(dataset.splits[kTrain], Samples(kScenes));
  Random random(0, "digit scenes");
  // No digit is in two scenes, and so in two splits.
  for (auto digit = digits.begin(); Sample& scene : dataset.splits[kTrain]) {
    const bool is_dark = random.coin();
    const Colour paper = random_colour(random, is_dark ? 0 : 150, is_dark ? 80 : 230);
    const Colour ink = random_colour(random, is_dark ? 170 : 0, is_dark ? 255 : 70);
    scene.image = {kSize, 3};
    for (Index i = 0; i < kSize.width * kSize.height * 3; ++i)
      scene.image.pixels.push_back(paper[i % 3] + random.integer(0, 25));
    const Index count = std::min<Index>(random.integer(1, 4), digits.end() - digit);
    const Index side = random.integer(16, std::min<Index>(40, kSize.width / std::max<Index>(count, 1)));
    Placement place{
        random.integer(0, kSize.width - count * side), random.integer(0, kSize.height - side), {side, side}};
    for (Index i = 0; i < count; ++i, ++digit, place.left += side) {
      scene.boxes.push_back(
          moved(write_digit(scene.image, digit->image, place, ink), 1.0F / kSize.width, 1.0F / kSize.height));
      scene.boxes.back().label = static_cast<Index>(digit->labels[0]);
    }
  }
  finish_boxes(dataset, dataset.tasks[0].classes);
  return dataset;
}

}  // namespace shohin
