// Decodes image files by their content: JPEG, PNG, WebP, HEIC, AVIF, BMP, GIF and binary PGM or PPM.
#pragma once

#include "shohin/datasets/folder.h"
#include "shohin/model/file.h"
#include "shohin/model/image.h"

namespace shohin {

inline constexpr Index kMostImagePixels = 250'000'000;
inline constexpr std::size_t kLargestImageFile = std::size_t{1} << 30;

/// Turns the image upright by its EXIF orientation, and lays any transparency over white.
/// Throws an InputError that names the file and, if it is of another format, that format.
Image read_image(const std::filesystem::path&);

/// Throws an InputError that names the file if an image of this size is past the limit.
void check_pixel_count(ImageSize, const std::filesystem::path&);

bool has_image_extension(std::string_view name);
/// Whether the file's name or its first bytes say that it is an image, of any format.
bool looks_like_image(const std::filesystem::path&);
/// Those of `files_below` that look like images.
Paths images_below(const std::filesystem::path&);

}  // namespace shohin
