// A block's tile of a matrix product, on tensor cores or in plain float32. Convolution, its weights' gradient and
// matmul differ only in how they stage the factors and where the sums go.
//
// The tensor cores fix which lane holds which row and column of a small product, but not which of ours those stand for.
// They are dealt out so that each factor comes from shared memory in vectors, and each thread ends with whole quads of
// neighbouring rows. Those are patches, which go through a sink straight from the registers.
#pragma once

#include "shohin/kernels/cuda/patch.cuh"

namespace shohin::kernels::cuda {

/// A warp covers 8 * kThreadRows rows and 32 columns. Warps lie down the tile, across it, and along its depth.
template <int kThreadRows, int kWarpsDown, int kWarpsAcross, int kWarpsDeep, int kTileDepth>
class Product {
 public:
  static constexpr int kRows = 8 * kThreadRows * kWarpsDown;
  static constexpr int kColumns = 32 * kWarpsAcross;
  static constexpr int kDepth = kTileDepth;
  static constexpr int kThreads = kWarpSize * kWarpsDown * kWarpsAcross * kWarpsDeep;
  static constexpr int kBandRows = kThreadRows < 4 ? kThreadRows : 4;
  static constexpr int kBands = kThreadRows / kBandRows;
  static constexpr int kTeam = 4;  // The lanes that share rows.

  /// With a vector of padding, the eight lanes that load together meet in no bank.
  struct alignas(sizeof(Four)) Factors {
    float left[kDepth][kRows + 4];
    float right[kDepth][kColumns + 4];
  };

  /// This thread's: `sums[b]` has the rows from `row(b)` on, at the quads of columns `quad(0)` and `quad(1)`.
  Patch<kBandRows, 2> sums[kBands] = {};

  static SHOHIN_DEVICE int row(int band) {
    return (warp_index() / kWarpsAcross % kWarpsDown * kBands + band) * 8 * kBandRows + dealt() * kBandRows;
  }
  static SHOHIN_DEVICE int quad(int q) { return first_quad() + lane_index() % kTeam + 4 * q; }
  /// Of the warps along the depth, the first ends with the sums.
  static SHOHIN_DEVICE bool has_sums() { return layer() == 0; }

  /// Sums over `steps` slices of the depth. `fetch(step)` starts a slice's loads, and `stage(fetched)` puts it into
  /// `factors`, rounded if `tf32`. The slice before is multiplied in between, which hides the memory's latency.
  template <class Fetch, class Stage>
  SHOHIN_DEVICE void multiply(Factors& factors, bool tf32, int steps, Fetch fetch, Stage stage) {
    if (steps <= 0) return;
    auto fetched = fetch(0);
    for (int step = 1; step <= steps; ++step) {
      stage(fetched);
      __syncthreads();
      if (step < steps) fetched = fetch(step);
      tf32 ? add_on_tensor_cores(factors) : add_in_float32(factors);
      __syncthreads();
    }
    if constexpr (kWarpsDeep > 1) add_layers(factors);
  }

 private:
  static constexpr int kWarpDepth = kDepth / kWarpsDeep;

  /// The vector of rows, and of columns, that the tensor cores know as number lane / 4.
  static SHOHIN_DEVICE int dealt() { return lane_index() / 8 + (lane_index() & 4); }
  static SHOHIN_DEVICE int first_quad() { return warp_index() % kWarpsAcross * 8; }
  static SHOHIN_DEVICE int layer() { return kWarpsDeep == 1 ? 0 : warp_index() / (kWarpsDown * kWarpsAcross); }

  SHOHIN_DEVICE void add_on_tensor_cores(const Factors& factors) {
    SHOHIN_UNROLL for (int depth = 0; depth < kWarpDepth; depth += 8) {
      const int k = layer() * kWarpDepth + depth + lane_index() % kTeam;
      const Four near = vector_at(&factors.right[k][4 * (first_quad() + dealt())]);
      const Four far = vector_at(&factors.right[k + 4][4 * (first_quad() + dealt())]);
      SHOHIN_UNROLL for (int b = 0; b < kBands; ++b) {
        const auto left_near = vector_at<kBandRows>(&factors.left[k][row(b)]);
        const auto left_far = vector_at<kBandRows>(&factors.left[k + 4][row(b)]);
        SHOHIN_UNROLL for (int r = 0; r < kBandRows; r += 2) {
          SHOHIN_UNROLL for (int e = 0; e < 4; ++e) {
            multiply_on_tensor_cores({left_near[r], left_near[r + 1], left_far[r], left_far[r + 1]}, {near[e], far[e]},
                                     sums[b](r, 0, e), sums[b](r, 1, e), sums[b](r + 1, 0, e), sums[b](r + 1, 1, e));
          }
        }
      }
    }
  }

  SHOHIN_DEVICE void add_in_float32(const Factors& factors) {
    SHOHIN_UNROLL_BY_4 for (int depth = 0; depth < kWarpDepth; ++depth) {
      const int k = layer() * kWarpDepth + depth;
      const Four right[2] = {vector_at(&factors.right[k][4 * quad(0)]), vector_at(&factors.right[k][4 * quad(1)])};
      SHOHIN_UNROLL for (int b = 0; b < kBands; ++b) {
        const auto left = vector_at<kBandRows>(&factors.left[k][row(b)]);
        sums[b].for_each([&](int r, int q, int e) { sums[b](r, q, e) += left[r] * right[q][e]; });
      }
    }
  }

  /// The factors' memory is free by now.
  SHOHIN_DEVICE void add_layers(Factors& factors) {
    constexpr int kLayerThreads = kThreads / kWarpsDeep;
    using Layers = float[kWarpsDeep][kBandRows][2][4][kLayerThreads];
    static_assert(kBands == 1 && sizeof(Layers) <= sizeof(Factors));
    auto& layers = reinterpret_cast<Layers&>(factors);
    const int thread = thread_index() % kLayerThreads;
    sums[0].for_each([&](int r, int q, int e) { layers[layer()][r][q][e][thread] = sums[0](r, q, e); });
    __syncthreads();
    if (!has_sums()) return;
    for (int other = 1; other < kWarpsDeep; ++other)
      sums[0].for_each([&](int r, int q, int e) { sums[0](r, q, e) += layers[other][r][q][e][thread]; });
  }
};

/// Stages four factors.
SHOHIN_DEVICE void put(Four four, bool tf32, float* to) {
  if (tf32) {
    SHOHIN_UNROLL for (int e = 0; e < 4; ++e) four[e] = round_to_tf32(four[e]);
  }
  vector_at(to) = four;
}

}  // namespace shohin::kernels::cuda
