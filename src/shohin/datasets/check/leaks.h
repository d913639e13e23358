// Finds images that are in a dataset twice. Across splits, they make a score look better than it is.
#pragma once

#include <span>

#include "shohin/datasets/dataset.h"

namespace shohin {

/// What is kept of a sample's image to know it again.
struct Sighting {
  static constexpr Index kSide = 16;
  static constexpr std::size_t kLooks = 6;

  const Sample* sample;
  Split split;
  std::optional<std::uint64_t> digest;  // Of its pixels, if they could be decoded.
  std::array<std::uint8_t, kSide * kSide> thumbnail{};
  /// Each bit says which of two of its pixels is brighter, so copies differ in few. Nothing for a flat image.
  std::optional<std::array<std::uint64_t, kLooks>> looks;

  void look_at(const Image&);
};

/// Notes identical images, and each sample that has a match in an earlier split: the same pixels, source or group, or
/// the same looks after resizing, compressing or mirroring. `sightings` are in the order of their splits.
void note_twins_and_leaks(std::span<const Sighting> sightings, Problems&);

}  // namespace shohin
