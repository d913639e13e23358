// The only code that is compiled once per instruction set: loops on pointers and sizes, in `simd/`.
// Tiling, threading and everything that needs a container stay outside, in portable code.
#pragma once

#include <cstdint>

#include "shohin/kernels/axis_map.h"
#include "shohin/kernels/chain.h"
#include "shohin/kernels/update.h"
#include "shohin/kernels/warp.h"

namespace shohin::kernels::cpu {

inline constexpr Index kCacheLine = 16;  // Floats.

/// One task's share of a reduction over one channel. Sums are taken around `pivot`, a sample of the data,
/// so that a large mean does not swamp the variance.
struct Partial {
  float count, pivot, first, second;
};

/// Equally spaced rows of equally spaced channels.
struct Pitch {
  Index channel = 0;
  Index row = 0;
};

/// Runs a chain over a box of channels, rows and elements.
struct ChainCall {
  const Stage* stages;
  int stage_count;
  Index first_channel, channels, rows, length;
  Index offset;               // Of the box's first element in the operands.
  Pitch pitch;                // Of the operands.
  const float* in = nullptr;  // The starting values, unless the first stage loads them.
  Pitch in_pitch;
  float* out = nullptr;
  Pitch out_pitch;
  Partial* partials = nullptr;  // [channels][reductions]
  int reductions = 0;
};

/// Copies cells of `lanes` floats between two strided boxes.
struct CopyCall {
  struct Strides {
    Index channel, image, row, cell;
  };
  const float* from;
  float* to;
  Index channels, images, rows, cells, lanes;
  Strides from_strides, to_strides;
};

/// Memory that will soon be needed. The products fetch it as they go, so that waiting for it overlaps with
/// arithmetic: a tile's runs are too short and too many for the hardware's prefetchers.
struct Lookahead {
  struct Run {
    const float* at;
    Index lines;
  };

  Run* next;
  Run* end;
  float lines_per_product;  // Per multiply-add of whole vectors.
};

/// Weights are packed in chunks of this many target channels: a cache line, and a whole number of vectors.
inline constexpr Index kChunk = 16;

/// What the three products of a convolution share. Writing S(k, v) for the vector at
/// `source + offsets[k] + positions[v]`, T(c, v) for the one at `tile + c * tile_pitch + v * lanes`, and
/// W(k, c) for `weights[c / kChunk * chunk_pitch + k * width + c % kChunk]`:
///   multiply:  T(c, v) = sum over k of W(k, c) * S(k, v)
///   correlate: W(k, c) += sum over v and lanes of S(k, v) * T(c, v)
struct ProductCall {
  const float* source;
  const std::int32_t* offsets;
  const std::int32_t* positions;
  Index depth, vectors, targets;
  Index tile_pitch, chunk_pitch, width;
  Lookahead* lookahead;
};

/// Applies rows [first_row, last_row) of a matrix to `length` of the `inner` elements, `outer` times.
struct AxisCall {
  const std::int32_t* row_ends;
  const SparseMatrix::Entry* entries;
  Index rows, columns, first_row, last_row;
  Index outer, inner, length;
  const float* in;
  float* out;
};

struct Microkernels {
  int lanes;         // Floats in a vector.
  int tile_vectors;  // The width of `multiply`'s register tile.
  void (*chain)(const ChainCall&);
  void (*copy)(const CopyCall&);
  void (*multiply)(const ProductCall&, const float* weights, float* tile, bool accumulate);
  void (*weighted_sum)(const AxisCall&);
  void (*maximum)(const AxisCall&);
  /// Output rows [first, last), counted over all groups of lanes.
  void (*warp)(const Warp&, Index first, Index last);
};

struct TrainingMicrokernels {
  /// As dot products, which fill the lanes however few the channels.
  void (*correlate)(const ProductCall&, float* weights, const float* tile);
  /// As outer products, which need no sums across lanes. `tile` comes from `transpose`.
  void (*correlate_transposed)(const ProductCall&, float* weights, const float* tile);
  /// Moves a tile's channels into the lanes. It reads whole vectors' worth of channels.
  void (*transpose)(const ProductCall&, const float* tile, float* transposed);
  /// `out` has the shape of `in`, and `gradient` the shape of the maximum.
  void (*maximum_gradient)(const AxisCall&, const float* gradient);
  void (*update)(const Update&, Index first, Index last);
};

enum class Isa : std::uint8_t { sse4, avx2, avx512, neon };

/// Each build of `simd/` defines its own specialisation.
template <Isa>
const Microkernels& microkernels();
template <Isa>
const TrainingMicrokernels& training_microkernels();

}  // namespace shohin::kernels::cpu
