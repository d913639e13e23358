// Labels drawn for people to look at. In a map of labels, NaN is a pixel that has none.
#pragma once

#include <array>
#include <span>
#include <string>

#include "shohin/model/image.h"

namespace shohin {

using Colour = std::array<std::uint8_t, 3>;

/// Classes with near numbers get far colours.
Colour class_colour(Index label);

/// The image with each pixel tinted by its class. `classes` is a map of the image's size.
Image tinted_by_class(const Image&, std::span<const float> classes);

/// [channel][height][width] as an image that is black at `low` and white at `high`: in colour if there are three
/// channels, and else the first in grey.
Image picture_of(std::span<const float> values, ImageSize, float low, float high);

/// In pixels. `right` and `bottom` are just outside it.
struct Rectangle {
  Index left, top, right, bottom;
};

/// Draws into an RGB image, with the text on a tab at the top.
void draw_outline(Image&, Rectangle, Colour, const std::string& text);

/// The image over some lines of text, and enlarged if it is small. What is not ASCII shows as a question mark.
Image captioned(const Image&, const std::vector<std::string>& lines);

}  // namespace shohin
