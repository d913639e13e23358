// A sparse matrix applied along one axis of a tensor. Pooling, resizing, slicing, padding, broadcasting and
// reducing are all such maps, and the gradient of a linear one is the transposed matrix.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "shohin/kernels/chain.h"

namespace shohin::kernels {

/// Compressed sparse rows: one row per output position, one column per input position.
struct SparseMatrix {
  struct Entry {
    std::int32_t column;
    float weight;
  };

  Index columns = 0;
  std::vector<std::int32_t> row_ends;
  std::vector<Entry> entries;

  Index rows() const { return static_cast<Index>(row_ends.size()); }
  void add(Index column, float weight = 1) { entries.push_back({static_cast<std::int32_t>(column), weight}); }
  void end_row() { row_ends.push_back(static_cast<std::int32_t>(entries.size())); }
};

inline SparseMatrix transposed(const SparseMatrix& matrix) {
  SparseMatrix result{matrix.rows(), std::vector<std::int32_t>(matrix.columns), matrix.entries};
  for (const SparseMatrix::Entry& entry : matrix.entries) ++result.row_ends[entry.column];
  // Each row's end starts out as its beginning, and moves on as the row fills.
  std::exclusive_scan(result.row_ends.begin(), result.row_ends.end(), result.row_ends.begin(), 0);
  for (std::int32_t row = 0, i = 0; row < matrix.rows(); ++row) {
    for (; i < matrix.row_ends[row]; ++i) {
      result.entries[result.row_ends[matrix.entries[i].column]++] = {row, matrix.entries[i].weight};
    }
  }
  return result;
}

/// Maps [channels][outer][columns][inner] to [channels][outer][rows][inner].
struct AxisMap {
  Index channels = 1;
  Index outer = 1;
  Index inner = 1;
  SparseMatrix matrix;
  bool maximum = false;  // Take the largest of a row's inputs instead of their weighted sum.
  Source source;
  Sink sink;
};

/// Sends each element of `gradient` to the first input that won its maximum. The sink has the source's shape.
struct MaximumGradient {
  AxisMap map;
  const float* gradient = nullptr;
};

}  // namespace shohin::kernels
