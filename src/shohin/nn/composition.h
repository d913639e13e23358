// How many cells a cell network has, and how wide they are.
#pragma once

#include <array>
#include <compare>
#include <string>

#include "shohin/core/shape.h"

namespace shohin {

/// There are three blocks, and each of the last two starts with a reduction cell.
struct Composition {
  static constexpr Index kMostChannels = 2048;
  static constexpr Index kMostCells = 100;  // In a block.

  std::array<Index, 3> widths;
  std::array<Index, 3> depths;  // K, L and M: the normal cells.

  /// The paper's C@K-L-M, whose width doubles from block to block.
  static Composition doubling(Index channels, std::array<Index, 3> depths) {
    return {{channels, 2 * channels, 4 * channels}, depths};
  }
  /// From "12@4-10-4", or with a width for each block "12-20-64@4-10-4". Throws an InputError.
  static Composition parse(std::string_view);
  std::string to_string() const;

  auto operator<=>(const Composition&) const = default;
};

}  // namespace shohin
