#include "shohin/datasets/augmentation.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <sstream>

#include "shohin/core/error.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

struct Amount {
  std::string_view name;
  Index Augmentation::* field;
  Index most;
};

constexpr Amount kAmounts[] = {{"shift", &Augmentation::shift, 4096},
                               {"affine", &Augmentation::affine, 45},
                               {"cutout", &Augmentation::cutout, 4096},
                               {"zoom", &Augmentation::zoom, 400},
                               {"colour", &Augmentation::colour, 90}};

void parse_one(std::string_view word, Augmentation& augmentation) {
  if (word == "flip") return void(augmentation.flip = true);
  if (word == "mosaic") return void(augmentation.mosaic = true);
  const std::string_view name = word.substr(0, word.find(':'));
  const auto* amount = std::ranges::find(kAmounts, name == "color" ? "colour" : name, &Amount::name);
  if (amount == std::end(kAmounts)) {
    throw InputError(
        "there is no augmentation '{}'; combine flip, shift:PIXELS, affine:DEGREES, cutout:PIXELS, zoom:PERCENT, "
        "colour:PERCENT and mosaic, or give none",
        word);
  }
  const std::string_view digits = word.substr(std::min(word.size(), name.size() + 1));
  Index& value = augmentation.*amount->field;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end() || value < 0 || value > amount->most) {
    throw InputError("the augmentation '{}' needs a whole number from 0 to {}, as in {}:4", word, amount->most, name);
  }
}

}  // namespace

Augmentation Augmentation::parse(std::string_view text) {
  std::string words = lower_case(std::string(text));
  if (words == "none") return {};
  std::ranges::replace(words, ',', ' ');
  Augmentation augmentation;
  std::istringstream stream(words);
  for (std::string word; stream >> word;) parse_one(word, augmentation);
  return augmentation;
}

std::string Augmentation::to_string() const {
  std::string text = flip ? ",flip" : "";
  for (const Amount& amount : kAmounts) {
    if (this->*amount.field > 0) text += fmt::format(",{}:{}", amount.name, this->*amount.field);
  }
  if (mosaic) text += ",mosaic";
  return text.empty() ? "none" : text.substr(1);
}

WarpSettings Augmentation::draw(Random& random, ImageSize size) const {
  const auto real = [](Index i) { return static_cast<float>(i); };
  const float angle = random.uniform(-1, 1) * real(affine) * std::numbers::pi_v<float> / 180;
  float scale = 1 + random.uniform(-1, 1) * real(affine) / 100;
  if (zoom > 0) scale *= std::pow(1 + real(zoom) / 100, random.uniform(-1, 1));
  const float mirror = flip && random.coin() ? -1 : 1;
  WarpSettings s{.xx = mirror * scale * std::cos(angle),
                 .xy = -scale * std::sin(angle),
                 .yx = mirror * scale * std::sin(angle),
                 .yy = scale * std::cos(angle)};
  // About the centre.
  const float x = real(size.width - 1) / 2;
  const float y = real(size.height - 1) / 2;
  s.x0 = x - s.xx * x - s.xy * y + real(random.integer(-shift, shift));
  s.y0 = y - s.yx * x - s.yy * y + real(random.integer(-shift, shift));

  s.left = real(random.integer(0, size.width - 1) - cutout / 2);
  s.top = real(random.integer(0, size.height - 1) - cutout / 2);
  s.right = s.left + real(cutout);
  s.bottom = s.top + real(cutout);
  return s;
}

}  // namespace shohin
