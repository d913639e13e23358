// The structure of a pair of cells, as data.
#pragma once

#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

struct CellEdge {
  enum class Kind : std::uint8_t {
    skip,
    max_pool,
    average_pool,
    separable,  // Twice: ReLU, depthwise, pointwise, batch norm.
    dilated,    // The same once, with a dilation of 2.
  };

  Kind kind;
  /// States 0 and 1 are the outputs of the two cells before. Each node adds a state.
  Index source;
  Index kernel = 3;
};

struct Cell {
  std::vector<std::vector<CellEdge>> nodes;  // Each is the sum of its edges.
  std::vector<Index> outputs;                // The states that are concatenated.
};

struct Genotype {
  Cell normal, reduction;
};

/// The cells that SNAS found under its mild resource constraint (Xie et al., 2019).
const Genotype& snas_mild();

}  // namespace shohin
