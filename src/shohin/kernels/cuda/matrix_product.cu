// The plain matrix product, on the convolution's tile. Networks rarely need it: a linear layer is a convolution.
#include "shohin/kernels/cuda/product.cuh"
#include "shohin/kernels/cuda/record.h"

namespace shohin::kernels::cuda {
namespace {

/// The result is column-major, so its columns are the tile's rows.
using MatrixTile = Product<4, 1, 4, 1, 16>;

struct Matrix {
  const float* values;
  int size, depth;
  bool depth_is_contiguous;
};

/// A thread's share of a slice of a matrix, kSize wide. Neighbouring threads take neighbours in memory.
template <int kSize>
struct MatrixShare {
  static constexpr int kCount = kSize * MatrixTile::kDepth / MatrixTile::kThreads;

  float values[kCount];

  template <class Visit>
  static SHOHIN_DEVICE void for_each(const Matrix& m, Visit visit) {
    SHOHIN_UNROLL for (int i = 0; i < kCount; ++i) {
      const int n = i * MatrixTile::kThreads + thread_index();
      m.depth_is_contiguous ? visit(i, n / MatrixTile::kDepth, n % MatrixTile::kDepth) : visit(i, n % kSize, n / kSize);
    }
  }

  static SHOHIN_DEVICE MatrixShare fetch(const Matrix& m, int first, int step) {
    MatrixShare share{};
    for_each(m, [&](int i, int at, int k) {
      at += first;
      k += step * MatrixTile::kDepth;
      if (at < m.size && k < m.depth)
        share.values[i] = m.values[m.depth_is_contiguous ? at * m.depth + k : k * m.size + at];
    });
    return share;
  }

  template <class Factor>
  SHOHIN_DEVICE void stage(const Matrix& m, bool tf32, Factor& factor) const {
    for_each(m, [&](int i, int at, int k) { factor[k][at] = tf32 ? round_to_tf32(values[i]) : values[i]; });
  }
};

struct MatrixArguments {
  Matrix left, right;
  float* result;
  Divisor row_tiles;
  bool tf32;
};

__global__ void __launch_bounds__(MatrixTile::kThreads) multiply_matrices(const MatrixArguments __grid_constant__ a) {
  using Left = MatrixShare<MatrixTile::kRows>;
  using Right = MatrixShare<MatrixTile::kColumns>;
  struct Slice {
    Left left;
    Right right;
  };

  auto& factors = *static_cast<MatrixTile::Factors*>(shared_memory());
  int column_tile = block_index();
  const int first_row = a.row_tiles.take(column_tile) * MatrixTile::kRows;
  const int first_column = column_tile * MatrixTile::kColumns;
  MatrixTile tile;
  tile.multiply(
      factors, a.tf32, (a.left.depth + MatrixTile::kDepth - 1) / MatrixTile::kDepth,
      [&](int step) { return Slice{Left::fetch(a.left, first_row, step), Right::fetch(a.right, first_column, step)}; },
      [&](const Slice& slice) {
        slice.left.stage(a.left, a.tf32, factors.left);
        slice.right.stage(a.right, a.tf32, factors.right);
      });
  Patch<MatrixTile::kBandRows, 2>::for_each([&](int r, int q, int e) {
    const int row = first_row + MatrixTile::row(0) + r;
    const int column = first_column + 4 * MatrixTile::quad(q) + e;
    if (row < a.left.size && column < a.right.size) a.result[row * a.right.size + column] = tile.sums[0](r, q, e);
  });
}

}  // namespace

void record(Recorder& recorder, const MatrixProduct& p) {
  const Index row_tiles = ceil_div(p.n, MatrixTile::kRows);
  const MatrixArguments arguments{.left = {p.b, narrow(p.n), narrow(p.k), !p.transpose_b},
                                  .right = {p.a, narrow(p.m), narrow(p.k), p.transpose_a},
                                  .result = p.c,
                                  .row_tiles = Divisor(row_tiles),
                                  .tf32 = recorder.gpu().tf32};
  Footprint footprint;
  footprint.read(p.a, p.m * p.k);
  footprint.read(p.b, p.k * p.n);
  footprint.write(p.c, p.m * p.n);
  recorder.launch(multiply_matrices,
                  {row_tiles * ceil_div(p.m, MatrixTile::kColumns), MatrixTile::kThreads, sizeof(MatrixTile::Factors)},
                  arguments, footprint);
}

}  // namespace shohin::kernels::cuda
