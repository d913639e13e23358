// Image files that tests write for themselves.
#pragma once

#include "shohin/model/image.h"
#include "support/checks.h"

namespace shohin::test {

/// `channels` may also be 2 or 4 here, with alpha last.
std::string png_of(const Image&);
std::string jpeg_of(const Image&);

/// Noise, different for each seed, that is bright in the given channel.
Image tinted_noise(ImageSize, Index bright_channel, std::uint64_t seed);

/// Writes `count` images for each of the classes "blue" and "red" under `prefix`.
void write_colour_classes(const ScratchFolder&, const std::string& prefix, int count);

}  // namespace shohin::test
