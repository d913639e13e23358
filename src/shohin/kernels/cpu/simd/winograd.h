// The transforms of Winograd's algorithm (Lavin and Gray, 2016), on patches of whole vectors.
//
// A patch of targets is At ((G w Gt) * (Bt s B)) A, for its sources s and the 3x3 weights w. The matrices are
// built from interpolation points at compile time, and their zeros cost nothing.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

template <int Rows, int Columns>
struct Matrix {
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  float at[Rows][Columns] = {};

  constexpr Matrix<Columns, Rows> transposed() const {
    Matrix<Columns, Rows> result;
    for (int i = 0; i < Rows * Columns; ++i) result.at[i % Columns][i / Columns] = at[i / Columns][i % Columns];
    return result;
  }

  /// A column to start a row's sum with: one that needs no multiplication, if there is one.
  constexpr int first_of(int row) const {
    int first = 0;
    for (int j = 0; j < Columns; ++j) first = at[row][first] == 0 || at[row][j] == 1 ? j : first;
    return first;
  }
};

constexpr double raised(double x, int power) { return power == 0 ? 1 : x * raised(x, power - 1); }

template <int Size>
struct Winograd {
  static constexpr int kSide = Size + 2;
  Matrix<kSide, kSide> bt;
  Matrix<kSide, 3> g;
  Matrix<Size, kSide> at;

  constexpr Winograd() {
    // The last point is infinity. Points near 1 have about a third of the rounding error of the usual ±1 and ±2.
    const double inner = Size == 2 ? 1 : 0.625;
    const double points[] = {0, inner, -inner, 1.5, -1.5};
    for (int i = 0; i < kSide; ++i) {
      // The polynomial that is zero at all other finite points, and its value at this one.
      const bool finite = i < kSide - 1;
      double coefficients[kSide] = {1};
      double value = 1;
      for (int j = 0; j < kSide - 1; ++j) {
        if (j == i) continue;
        for (int k = kSide - 1; k >= 0; --k)
          coefficients[k] = (k > 0 ? coefficients[k - 1] : 0) - points[j] * coefficients[k];
        if (finite) value *= points[i] - points[j];
      }
      // Of infinity, only the highest power counts.
      const auto power = [&](int k, int highest) { return finite ? raised(points[i], k) : k == highest ? 1 : 0; };
      for (int k = 0; k < kSide; ++k) bt.at[i][k] = static_cast<float>(coefficients[k]);
      for (int k = 0; k < 3; ++k) g.at[i][k] = static_cast<float>(power(k, 2) / value);
      for (int k = 0; k < Size; ++k) at.at[k][i] = static_cast<float>(power(k, Size - 1));
    }
  }
};

/// Calls `write(i, row i of the matrix times in)`.
template <const auto& M, class Write>
HWY_INLINE void apply_matrix(const Vector* in, Write write) {
  SHOHIN_UNROLL for (int i = 0; i < M.kRows; ++i) {
    const int first = M.first_of(i);
    Vector sum = M.at[i][first] == 1 ? in[first] : in[first] * splat(M.at[i][first]);
    SHOHIN_UNROLL for (int j = 0; j < M.kColumns; ++j) {
      const float factor = M.at[i][j];
      if (j == first || factor == 0) continue;
      // By magnitude, so that both signs share a register.
      sum = factor == 1    ? sum + in[j]
            : factor == -1 ? sum - in[j]
            : factor > 0   ? hn::MulAdd(in[j], splat(factor), sum)
                           : hn::NegMulAdd(in[j], splat(-factor), sum);
    }
    write(i, sum);
  }
}

/// out = M in Mt.
template <const auto& M>
HWY_INLINE void transform_patch(const TransformCall& call, const float* in, float* out) {
  Vector middle[M.kRows][M.kColumns];
  _Pragma("GCC unroll 1") for (int j = 0; j < M.kColumns; ++j) {
    Vector column[M.kColumns];
    SHOHIN_UNROLL for (int i = 0; i < M.kColumns; ++i) column[i] = load(in + call.in.columns[j] + call.in.rows[i]);
    apply_matrix<M>(column, [&](int i, Vector v) SHOHIN_INLINE { middle[i][j] = v; });
  }
  _Pragma("GCC unroll 1") for (int i = 0; i < M.kRows; ++i) {
    float* const row = out + call.out.rows[i];
    apply_matrix<M>(middle[i], [&](int j, Vector v) SHOHIN_INLINE { store(v, row + call.out.columns[j]); });
  }
}

template <int Size, auto Choose>
HWY_NOINLINE void transform_with_size(const TransformCall& arguments) {
  static constexpr auto kMatrix = Choose(Winograd<Size>());
  const TransformCall call = arguments;
  const auto place = [](const TransformCall::Side& side, Index channel, Index v) SHOHIN_INLINE {
    return channel * side.pitch + (side.positions ? side.positions[v] : v * kLanes);
  };
  // In the order of the products' operands: a register tile's vectors, channel after channel.
  for (Index first = 0; first < call.vectors; first += kTileVectors) {
    for (Index c = 0; c < call.channels; ++c) {
      for (Index v = first; v < HWY_MIN(first + kTileVectors, call.vectors); ++v) {
        transform_patch<kMatrix>(call, call.from + place(call.in, c, v), call.to + place(call.out, c, v));
      }
    }
  }
}

/// `Choose` picks the matrix from a Winograd.
template <auto Choose>
void transform(const TransformCall& call) {
  call.size == 2 ? transform_with_size<2, Choose>(call) : transform_with_size<4, Choose>(call);
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
