// The primitives behind every op that maps positions along an axis, and the base class of the linear ones.
#pragma once

#include "shohin/kernels/axis_map.h"
#include "shohin/ops/saved_op.h"

namespace shohin {

using kernels::SparseMatrix;

/// Builds a matrix by calling `fill_row(matrix, row)` for each row.
template <class FillRow>
SparseMatrix make_matrix(Index rows, Index columns, FillRow fill_row) {
  SparseMatrix matrix{.columns = columns};
  for (Index row = 0; row < rows; ++row) {
    fill_row(matrix, row);
    matrix.end_row();
  }
  return matrix;
}

// These serve expansions and gradient rules, and have no gradient of their own.

Tensor multiply_along(const Tensor& x, Index axis, SparseMatrix);
/// For each row, the largest of the inputs that it has entries for.
Tensor maximum_along(const Tensor& x, Index axis, SparseMatrix);
Tensor maximum_gradient_along(const Tensor& x, const Tensor& gradient, Index axis, SparseMatrix);

/// Memory of `x` from `offset` on, seen with another shape. No element moves, so this knows the layout.
Tensor view(const Tensor& x, Shape, Index offset = 0);

/// An op of one input that multiplies some of its axes by a matrix each.
class LinearOp : public SavedOp {
 public:
  using SavedOp::SavedOp;

  Tensors expand(const Tensors& inputs, Expansion&) const override;
  Tensors gradient(const Backward&) const override;

 protected:
  struct Factor {
    Index axis;
    SparseMatrix matrix;
  };

  /// At least one, in the order of application.
  virtual std::vector<Factor> factors(const Tensor& x) const = 0;
};

}  // namespace shohin
