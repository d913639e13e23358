// The structure of a pair of cells, as data.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

struct CellEdge {
  enum class Kind : std::uint8_t {
    skip,
    max_pool,
    average_pool,
    separable,        // Twice: ReLU, depthwise, pointwise, batch norm.
    dilated,          // The same once, with a dilation of 2.
    row_then_column,  // ReLU, a dense 1 x k, a dense k x 1, batch norm.
  };

  Kind kind;
  /// States 0 and 1 are the outputs of the two cells before. Each node adds a state.
  Index source;
  Index kernel = 3;
};

struct Cell {
  std::vector<std::vector<CellEdge>> nodes;  // Each is the sum of its edges, and zero without any.
  std::vector<Index> outputs;                // The states that are concatenated.
};

struct Genotype {
  Cell normal, reduction;
  bool pool_norm = false;  // A batch norm after each pool, as SNAS has and DARTS has not.
};

inline constexpr std::string_view kGenotypeNames = "mild, moderate, aggressive, darts, pc-darts, nasnet, amoebanet";

/// One of those. The first three are SNAS's.
std::optional<Genotype> built_in_genotype(std::string_view name);

/// Reads the `Genotype(normal=[...], normal_concat=..., reduce=[...], reduce_concat=...)` that DARTS tools print, with
/// an optional `pool_norm=True`. Of those in a search's log it takes the last. Throws an InputError.
Genotype parse_genotype(std::string_view text);

}  // namespace shohin
