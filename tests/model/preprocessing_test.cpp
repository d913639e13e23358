#include "shohin/model/predictor.h"
#include "shohin/ops/ops.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes fitted(const Image& image, ImageSize size, Index channels) {
  const Preprocessing preprocessing{size, channels};
  Bytes out(preprocessing.image_bytes());
  preprocessing.fit(image, out);
  return out;
}

TEST_CASE("enlarging interpolates between pixel centres") {
  CHECK(fitted({{2, 1}, 1, {0, 100}}, {4, 1}, 1) == Bytes{0, 25, 75, 100});
  CHECK(fitted({{1, 2}, 1, {0, 100}}, {1, 4}, 1) == Bytes{0, 25, 75, 100});
}

TEST_CASE("shrinking averages fine detail instead of aliasing it") {
  Image stripes{{90, 1}, 1, {}};
  for (int i = 0; i < 90; ++i) stripes.pixels.push_back(i % 2 == 0 ? 0 : 200);
  for (const int value : fitted(stripes, {6, 1}, 1)) CHECK(std::abs(value - 100) <= 2);
}

/// The share of input `i` in output `at`, from the filter's definition.
double triangle(Index i, Index at, Index in, Index out) {
  const double scale = static_cast<double>(in) / out;
  const auto weight = [&](Index j) {
    return std::max(0.0, 1 - std::abs(j + 0.5 - (at + 0.5) * scale) / std::max(1.0, scale));
  };
  double total = 0;
  for (Index j = 0; j < in; ++j) total += weight(j);
  return weight(i) / total;
}

TEST_CASE("any size resizes to the exact filter's value, rounded") {
  Random random(0, "sizes");
  for (int trial = 0; trial < 40; ++trial) {
    const ImageSize from{random.integer(1, 40), random.integer(1, trial % 8 == 0 ? 600 : 40)};
    const ImageSize to{random.integer(1, 12), random.integer(1, trial % 8 == 0 ? 2 : 12)};
    Image image{from, 1, Bytes(from.width * from.height)};
    for (std::uint8_t& pixel : image.pixels) pixel = random.integer(0, 255);
    const Bytes actual = fitted(image, to, 1);
    double worst = 0;
    for (Index at = 0; at < std::ssize(actual); ++at) {
      double exact = 0;
      for (Index y = 0; y < from.height; ++y) {
        const double row = triangle(y, at / to.width, from.height, to.height);
        for (Index x = 0; row > 0 && x < from.width; ++x)
          exact += row * triangle(x, at % to.width, from.width, to.width) * image.pixels[y * from.width + x];
      }
      worst = std::max(worst, std::abs(actual[at] - exact));
    }
    CHECK(worst < 0.55);
  }
}

TEST_CASE("grey and colour convert both ways") {
  CHECK(fitted({{1, 1}, 1, {9}}, {1, 1}, 3) == Bytes{9, 9, 9});
  CHECK(fitted({{1, 1}, 3, {100, 200, 0}}, {1, 1}, 1) == Bytes{147});
}

TEST_CASE("a predictor answers for any number of images, whatever its batch") {
  const Tensor x = input("x", {1, 3, 1, 1});
  const Preprocessing unchanged{{1, 1}, 3, {Floats(3, 0), Floats(3, 1)}};
  const Model brightest{"", {{x}, {global_max_pool(x)}}, unchanged, {{.classes = {"r", "g", "b"}}}};
  Bytes pixels(Index{3} * 11);
  for (int i = 0; i < 11; ++i) pixels[3 * i + i % 3] = 255;
  const auto answers = Predictor(brightest, open_inference_cpu(), 4).predict(pixels);
  REQUIRE(answers.size() == 11);
  for (int i = 0; i < 11; ++i) {
    CHECK(answers[i][0].label() == i % 3);
    CHECK(answers[i][0].score == doctest::Approx(2.718282 / 4.718282));
  }
}

}  // namespace
}  // namespace shohin::test
