// Decodes image files by their content: JPEG, PNG, BMP, GIF and binary PGM or PPM.
#pragma once

#include "shohin/model/file.h"
#include "shohin/model/image.h"

namespace shohin {

inline constexpr Index kMostImagePixels = 250'000'000;
inline constexpr std::size_t kLargestImageFile = std::size_t{1} << 30;

/// Turns the image upright by its EXIF orientation, and lays any transparency over white.
/// Throws an InputError that names the file and, if it is of another format, that format.
Image read_image(const std::filesystem::path&);

/// Whether the file's name or its first bytes say that it is an image, of any format.
bool looks_like_image(const std::filesystem::path&);

}  // namespace shohin
