// What a thread holds of a tensor: a few quads of four elements, from each of a few neighbouring channels.
//
// If the batch is a multiple of four, a quad is one pixel of four images. It is then one vector in memory, and lies
// inside or outside an image as a whole. Otherwise each element has a place of its own. Every kernel is written once
// for both, as a template on kVector.
#pragma once

#include "shohin/kernels/cuda/intrinsics.cuh"

namespace shohin::kernels::cuda {

/// Loaded and stored by one instruction.
template <int N>
struct alignas(N * sizeof(float)) Vector {
  float values[N];

  SHOHIN_DEVICE float& operator[](int i) { return values[i]; }
  SHOHIN_DEVICE float operator[](int i) const { return values[i]; }
};

using Four = Vector<4>;

template <int N = 4>
SHOHIN_DEVICE const Vector<N>& vector_at(const float* p) {
  return *aligned_as<const Vector<N>>(p);
}
SHOHIN_DEVICE Four& vector_at(float* p) { return *aligned_as<Four>(p); }

template <int kRows, int kQuads>
struct Patch {
  Four quads[kRows][kQuads];

  /// Calls `visit(row, quad, element)` for every value, unrolled so that the patch stays in registers.
  template <class Visit>
  static SHOHIN_DEVICE void for_each(Visit visit) {
    SHOHIN_UNROLL for (int r = 0; r < kRows; ++r) {
      SHOHIN_UNROLL for (int q = 0; q < kQuads; ++q) { SHOHIN_UNROLL for (int e = 0; e < 4; ++e) visit(r, q, e); }
    }
  }

  SHOHIN_DEVICE float& operator()(int r, int q, int e) { return quads[r][q][e]; }
  SHOHIN_DEVICE float operator()(int r, int q, int e) const { return quads[r][q][e]; }
};

inline constexpr int kOutside = -1;

/// The offsets of a quad's elements in their channel, or kOutside.
template <bool kVector>
struct Quad {
  static constexpr int kPlaces = kVector ? 1 : 4;

  int at[kPlaces];

  /// Numbers the elements of consecutive quads, so that each load of a warp covers one unbroken range.
  static SHOHIN_DEVICE int element(int quad, int place) {
    return kVector ? 4 * quad : 4 * (quad & -kWarpSize) + place * kWarpSize + (quad & (kWarpSize - 1));
  }

  /// `locate` takes the number of an element to its offset.
  template <class Locate>
  static SHOHIN_DEVICE Quad number(int quad, Locate locate) {
    Quad result;
    SHOHIN_UNROLL for (int p = 0; p < kPlaces; ++p) result.at[p] = locate(element(quad, p));
    return result;
  }

  /// In a run whose elements are numbered as they lie.
  static SHOHIN_DEVICE Quad within(int run, int quad) {
    return number(quad, [&](int i) { return i < run ? i : kOutside; });
  }

  SHOHIN_DEVICE bool has(int e) const { return at[e % kPlaces] != kOutside; }

  /// What is outside reads the row's first element instead. That is cheaper than a branch around the load.
  SHOHIN_DEVICE Four load(const float* tensor, unsigned row) const {
    const auto address = [&](int p) { return tensor + (row + (at[p] > 0 ? at[p] : 0)); };
    if constexpr (kVector) {
      return vector_at(address(0));
    } else {
      return {{*address(0), *address(1), *address(2), *address(3)}};
    }
  }

  SHOHIN_DEVICE void store(const Four& four, float* tensor, unsigned row = 0) const {
    if constexpr (kVector) {
      if (has(0)) vector_at(tensor + (row + at[0])) = four;
    } else {
      SHOHIN_UNROLL for (int e = 0; e < 4; ++e) {
        if (has(e)) tensor[row + at[e]] = four[e];
      }
    }
  }
};

/// The quads that cover this many elements.
inline Index quads_for(Index elements, bool vector) { return round_up(elements, vector ? 4 : 4 * kWarpSize) / 4; }

/// Where a patch lies in a tensor.
template <int kRowCount, int kQuadCount, bool kVector>
struct Region {
  static constexpr int kRows = kRowCount;
  static constexpr int kQuads = kQuadCount;
  using Values = Patch<kRows, kQuads>;

  int channel;   // Of the first row.
  int channels;  // The number of rows that exist. A single row always does.
  int run;
  Quad<kVector> quads[kQuads];

  SHOHIN_DEVICE bool has_row(int r) const { return kRows == 1 || r < channels; }
  SHOHIN_DEVICE bool has(int r, int q, int e) const { return has_row(r) && quads[q].has(e); }

  /// One that exists, even if the row does not.
  SHOHIN_DEVICE unsigned channel_of(int r) const { return has_row(r) ? channel + r : 0; }

  /// What is outside gets some other element's value.
  SHOHIN_DEVICE Values load(const float* tensor) const {
    Values patch;
    SHOHIN_UNROLL for (int r = 0; r < kRows; ++r) {
      SHOHIN_UNROLL for (int q = 0; q < kQuads; ++q) patch.quads[r][q] = quads[q].load(tensor, channel_of(r) * run);
    }
    return patch;
  }

  SHOHIN_DEVICE void store(const Values& patch, float* tensor) const {
    SHOHIN_UNROLL for (int r = 0; r < kRows; ++r) {
      SHOHIN_UNROLL for (int q = 0; q < kQuads; ++q) {
        if (has_row(r)) quads[q].store(patch.quads[r][q], tensor, channel_of(r) * run);
      }
    }
  }
};

}  // namespace shohin::kernels::cuda
