#include "shohin/report/drawing.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_easy_font.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shohin {
namespace {

constexpr Index kLineHeight = 12;  // Of the font, in its own pixels.
constexpr Index kMargin = 3;
constexpr Colour kBlack{0, 0, 0};
constexpr Colour kWhite{255, 255, 255};

Image blank(ImageSize size) { return {size, 3, std::vector<std::uint8_t>(size.width * size.height * 3)}; }

std::uint8_t channel_of(const Image& image, Index pixel, Index channel) {
  return image.pixels[pixel * image.channels + channel % image.channels];
}

/// What lies outside the image is left out.
void fill(Image& image, Rectangle area, Colour colour) {
  for (Index y = std::max<Index>(area.top, 0); y < std::min(area.bottom, image.size.height); ++y) {
    for (Index x = std::max<Index>(area.left, 0); x < std::min(area.right, image.size.width); ++x)
      std::ranges::copy(colour, image.pixels.begin() + (y * image.size.width + x) * 3);
  }
}

std::string in_ascii(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

Index width_of(const std::string& text) { return stb_easy_font_width(in_ascii(text).data()); }

/// The font draws each stroke as a rectangle.
void write_line(Image& image, const std::string& text, Index left, Index top, Index scale, Colour colour) {
  struct Corner {
    float x, y, z;
    std::uint32_t colour;
  };
  constexpr std::size_t kMostStrokes = 16;  // Of a letter.
  std::vector<std::array<Corner, 4>> strokes(kMostStrokes * text.size());
  strokes.resize(stb_easy_font_print(static_cast<float>(left), static_cast<float>(top), in_ascii(text).data(), nullptr,
                                     strokes.data(), static_cast<int>(std::span(strokes).size_bytes())));
  const auto scaled = [&](float at) { return static_cast<Index>(at) * scale; };
  for (const auto& corners : strokes)
    fill(image, {scaled(corners[0].x), scaled(corners[0].y), scaled(corners[2].x), scaled(corners[2].y)}, colour);
}

}  // namespace

Colour class_colour(Index label) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double hue = static_cast<double>(label) * kTurn / std::numbers::phi;
  const double lightness = 128 + 45 * static_cast<double>((label + 1) % 3 - 1);
  Colour colour{};
  for (int c = 0; c < 3; ++c)
    colour[c] = static_cast<std::uint8_t>(std::clamp(lightness + 127 * std::cos(hue - c * kTurn / 3), 0.0, 255.0));
  return colour;
}

Image tinted_by_class(const Image& image, std::span<const float> classes) {
  Image tinted = blank(image.size);
  std::vector<Colour> palette;
  for (Index pixel = 0; pixel < std::ssize(classes); ++pixel) {
    const float label = classes[pixel];
    while (static_cast<float>(palette.size()) <= label) palette.push_back(class_colour(std::ssize(palette)));
    const Colour colour = std::isnan(label) ? Colour{} : palette[static_cast<Index>(label)];
    for (Index c = 0; c < 3; ++c) tinted.pixels[pixel * 3 + c] = (2 * channel_of(image, pixel, c) + 3 * colour[c]) / 5;
  }
  return tinted;
}

Image picture_of(std::span<const float> values, ImageSize size, float low, float high) {
  const Index pixels = size.width * size.height;
  Image picture{size, std::ssize(values) == 3 * pixels ? 3 : 1};
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    for (Index c = 0; c < picture.channels; ++c) {
      const float share = (values[c * pixels + pixel] - low) / (high - low);
      picture.pixels.push_back(std::isnan(share) ? 0 : std::lround(255 * std::clamp(share, 0.0F, 1.0F)));
    }
  }
  return picture;
}

void draw_outline(Image& image, Rectangle box, Colour colour, const std::string& text) {
  const auto [left, top, right, bottom] = box;
  for (const Rectangle side : {Rectangle{left - 1, top - 1, right + 1, top + 1},
                               {left - 1, bottom - 1, right + 1, bottom + 1},
                               {left - 1, top, left + 1, bottom},
                               {right - 1, top, right + 1, bottom}}) {
    fill(image, side, colour);
  }
  const Index tab = std::max<Index>(0, top - kLineHeight);
  fill(image, {left - 1, tab, left + width_of(text) + kMargin, tab + kLineHeight}, colour);
  const bool is_light = 3 * colour[0] + 6 * colour[1] + colour[2] > 10 * 128;
  write_line(image, text, left + 1, tab + 2, 1, is_light ? kBlack : kWhite);
}

Image captioned(const Image& image, const std::vector<std::string>& lines) {
  constexpr Index kLeastSide = 256;
  constexpr Index kWidthOfSmallestText = 160;
  const auto [width, height] = image.size;
  const Index zoom = (kLeastSide - 1) / std::max(width, height) + 1;
  const Index scale = std::max<Index>(1, width * zoom / kWidthOfSmallestText);
  Index widest = width * zoom;
  for (const std::string& line : lines) widest = std::max(widest, (width_of(line) + 2 * kMargin) * scale);

  const Index top = height * zoom / scale + kMargin;
  Image result = blank({widest, (top + kLineHeight * std::ssize(lines)) * scale});
  for (Index y = 0; y < height * zoom; ++y) {
    for (Index x = 0; x < width * zoom; ++x) {
      for (Index c = 0; c < 3; ++c)
        result.pixels[(y * widest + x) * 3 + c] = channel_of(image, y / zoom * width + x / zoom, c);
    }
  }
  for (Index i = 0; i < std::ssize(lines); ++i)
    write_line(result, lines[i], kMargin, top + kLineHeight * i, scale, kWhite);
  return result;
}

}  // namespace shohin
