// The only code that is compiled once per instruction set: loops on pointers and sizes, in `simd/`.
// Tiling, threading and everything that needs a container stay outside, in portable code.
#pragma once

#include <cstdint>

#include "shohin/kernels/axis_map.h"
#include "shohin/kernels/chain.h"
#include "shohin/kernels/convolution.h"
#include "shohin/kernels/update.h"
#include "shohin/kernels/warp.h"

namespace shohin::kernels::cpu {

inline constexpr Index kCacheLine = 16;  // Floats.

/// Asks for a line that is about to be written, so that another core gives up its copy in time.
[[gnu::always_inline]] inline void prefetch_to_write(const float* p) {
#if defined(__x86_64__)  // GCC emits this only under a flag, but every x86-64 processor at least ignores it.
  asm("prefetchw %0" : : "m"(*p));
#else
  __builtin_prefetch(p, 1);
#endif
}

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
  Index first_channel, channels, rows, length;
  Index offset;       // Of the box's first element in the operands.
  Pitch pitch;        // Of the operands.
  Term in;            // The starting values, from the box's first on.
  bool in_is_tensor;  // Not scratch memory, and so worth prefetching.
  Pitch in_pitch;
  float* out = nullptr;
  Pitch out_pitch;
  Partial* partials = nullptr;  // [channels][reductions]
  int reductions = 0;
};

/// The loop for one sequence of functions.
struct ChainLoop {
  Function functions[3];
  std::size_t length;
  void (*run)(const ChainCall&);
};

/// Microkernels load whole vectors, and drop the lanes that they do not need. So they may read up to this many floats
/// before or behind any tensor, and behind scratch memory.
inline constexpr Index kOverRead = 64;

struct Clamp {
  int bounds = 0;  // How many of the two are finite.
  float low = -__builtin_inff();
  float high = __builtin_inff();
};

/// Where a microkernel's input comes from: clamp(data * scale[channel] + shift[channel]). The last two may be null.
struct Inlet {
  const float* data = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
  Clamp clamp;

  /// The same from `channel` and from element `offset` on.
  [[gnu::always_inline]] Inlet at(Index channel, Index offset) const {
    return {data + offset, scale ? scale + channel : nullptr, shift ? shift + channel : nullptr, clamp};
  }
};

/// Where a microkernel's results go: data = clamp(result + shift[channel] + addend). The last two may be null.
struct Outlet {
  float* data = nullptr;
  const float* shift = nullptr;
  const float* addend = nullptr;  // Laid out like `data`, which it may be.
  Clamp clamp;

  [[gnu::always_inline]] Outlet at(Index channel, Index offset) const {
    return {data + offset, shift ? shift + channel : nullptr, addend ? addend + offset : nullptr, clamp};
  }
};

/// Cell i of a move comes from `from + i % ways * pitch + i / ways * step * cell`. One of `step` and `ways` may be 2
/// or 4.
struct Spacing {
  Index cell = 1;  // Floats.
  Index step = 1;
  Index ways = 1;
  Index pitch = 0;
};

/// Writes one whole vector, with zeros in the lanes whose bits are not set.
struct Move {
  std::int32_t to, from;
  std::uint32_t lanes;
};

/// Makes the same moves, in order, in each of some channels.
struct GatherCall {
  const Move* moves;
  Index count;
  Spacing spacing;
  Inlet from;
  float* to;
  Index channels, from_pitch, to_pitch;
  const float* padding = nullptr;  // If set, the source is words: no bit changes, and this one stands for zero.
};

/// Memory that will soon be needed. The products fetch it as they go, so that waiting for it overlaps with
/// arithmetic: a tile's runs are too short and too many for the hardware's prefetchers.
struct Lookahead {
  static constexpr Index kPiece = 4 * kCacheLine;

  const float* const* next;
  const float* const* end;
  float pieces_per_product;  // Per multiply-add of whole vectors.
};

/// Weights are packed in chunks of this many target channels: a cache line, and a whole number of vectors.
inline constexpr Index kChunk = 16;

/// Where a target lies in the first row of its chunk.
[[gnu::always_inline]] inline Index column_of(Index target, Index chunk_pitch) {
  return target / kChunk * chunk_pitch + target % kChunk;
}

/// What the products of a convolution share. Writing S(k, v) for the vector at `source + offsets[k] + positions[v]`,
/// T(c, v) for the one at `tile + c * tile_pitch + places[v]`, and W(k, c) for
/// `weights[c / kChunk * chunk_pitch + k * width + c % kChunk]`:
///   multiply:  T(c, v) = sum over k of W(k, c) * S(k, v)
///   correlate: W(k, c) += sum over v and lanes of S(k, v) * T(c, v)
struct ProductCall {
  const float* source;
  const std::int32_t *offsets, *positions, *places;
  Index depth;
  Index length;  // The floats in all vectors. `correlate` needs zeros behind them in the last T.
  Index targets;
  Index source_pitch;  // Between groups.
  Index tile_pitch, chunk_pitch, width;
  Lookahead* lookahead;  // May be null.
  Index cached_floats;   // What the first-level cache holds, for the products that skip zeros.
};

/// A tile with its targets in the lanes: target c of float i lies at `c / kChunk * pitch + i * kChunk + c % kChunk`.
/// It has room for whole vectors of floats.
struct Turned {
  float* data;
  Index pitch;
};

inline constexpr int kBandRows = 8;

/// Up to kBandRows target rows. Of the source rows under them, those in [first, last) exist.
struct Band {
  Index from, to;
  int rows, first, last;
};

/// The part of a row in one vector, and how many columns of the kernel reach into the source from it.
struct Strip {
  std::int32_t to, lanes, columns;
};

/// A depthwise convolution of each strip of each band of some channels.
struct StripCall {
  const float* from;
  float floor;           // Of the sources.
  const float* weights;  // [channel][row][column]
  bool turned;           // The kernel is turned round.
  Outlet to;
  const Band* bands;
  const Strip* strips;
  const Move* columns;  // Of one strip after the other. `to` is the column of the kernel.
  Index band_count, strip_count, channels;
  Index kernel_rows, kernel_columns;  // The rows are 3 or 5.
  Index stride, step;                 // Source rows per target row, and source floats per lane: 1 or 2.
  Index source_pitch, target_pitch, source_row_pitch, target_row_pitch;
  Index first_source, last_source, first_target, last_target;  // What the bands span in each channel.
};

/// A depthwise convolution of each of some small images, in each of some channels.
struct FlatCall {
  /// The targets in one vector. It takes the next `loads` of the list.
  struct Strip {
    std::int32_t to, lanes, loads;
  };
  /// A vector of sources. It takes the next `taps` of the list.
  struct Load {
    std::int32_t from, taps;
  };
  /// Lane i, if its bit is set, adds a weight times lane `order[i]` of the load.
  struct Tap {
    std::int32_t weight;
    std::uint32_t lanes;
    std::uint8_t order[kCacheLine];
  };

  const float* from;
  float floor;           // Of the sources.
  const float* weights;  // [channel][kernel_size]
  Outlet to;
  const Strip* strips;
  const Load* loads;
  const Tap* taps;
  Index strip_count, channels, images, kernel_size;
  Index source_image, target_image, source_pitch, target_pitch;
};

/// A depthwise 3x3 convolution of some vectors of one image, in each of some channels.
struct RibbonCall {
  /// The lanes of one vector whose pixels have a neighbour on each side.
  struct Neighbours {
    std::uint16_t above, below, left, right;
  };

  Inlet from;            // At most a ReLU.
  const float* weights;  // [channel][row][column]
  Outlet to;
  const Neighbours* neighbours;
  Index width, size;  // Of a map.
  Index first_channel, last_channel, first_vector, last_vector;
  Index lead;  // The channels by which it asks for its targets ahead: another core may have read them.
};

/// Each of some targets becomes the sum, over its entries, of a weight times the `length` floats at an offset.
struct SparseCall {
  static constexpr int kMostVectors = 4;

  const float* source;
  const std::int32_t *row_starts, *offsets;
  const float* weights;
  Index rows, length, target_pitch;
  Outlet to;
};

/// One of Winograd's transforms, on a square patch of vectors for each channel and each of `vectors` positions.
struct TransformCall {
  /// Element (i, j) of a patch lies at `channel * pitch + positions[v] + rows[i] + columns[j]`.
  struct Side {
    Index rows[6], columns[6];
    const std::int32_t* positions;  // Null if the vectors follow each other.
    Index pitch;

    /// Row-major patches whose elements lie `step` apart.
    static Side square(Index side, Index step, Index pitch) {
      Side result{.pitch = pitch};
      for (Index i = 0; i < side; ++i) result.rows[i] = side * (result.columns[i] = i * step);
      return result;
    }
  };

  Index size;  // Of a patch of targets: 2 or 4.
  Index channels, vectors;
  const float* from;
  float* to;
  Side in, out;
};

/// One step towards a vector of outputs: lane i takes float `from + indices[i]`, unless its weight is zero.
struct Shuffle {
  Index from;
  bool is_last;  // Of its vector.
  std::int32_t indices[kCacheLine];
  float weights[kCacheLine];
};

/// Applies rows [first_row, last_row) of a matrix to `length` of the `inner` elements, `outer` times.
struct AxisCall {
  const std::int32_t* row_ends;
  const SparseMatrix::Entry* entries;
  Index rows, columns, first_row, last_row;
  Index outer, inner, length;
  const float* in;
  float* out;
  const Shuffle* shuffles = nullptr;  // If given, they stand for the whole matrix.
  const float* dense_row = nullptr;   // So does this, in whole vectors. `inner` is then 1.
};

struct IntegerMicrokernels;

struct Microkernels {
  int lanes;         // Floats in a vector.
  int tile_vectors;  // The width of `multiply`'s register tile.
  int panel_chunks;  // The most that `multiply_nonzeros` keeps in registers. Zero if the set does without it.

  /// The longest first. They cover each single function, and end with the empty sequence.
  const ChainLoop* (*chain_loops)();
  void (*gather)(const GatherCall&);
  void (*multiply)(const ProductCall&, const float* weights, const Outlet&);
  /// In a sample of the sources.
  float (*share_of_nonzeros)(const ProductCall&);
  /// As `multiply`, without the sources that are zero. Unless it `accumulates`, it overwrites the sums.
  void (*multiply_nonzeros)(const ProductCall&, const float* weights, Turned sums, bool accumulates);
  void (*write_turned)(const ProductCall&, Turned sums, const Outlet&);
  /// For groups of one target each, which `targets` counts.
  void (*multiply_depthwise)(const ProductCall&, const float* weights, const Outlet&);
  void (*convolve_strips)(const StripCall&);
  void (*convolve_flat)(const FlatCall&);
  void (*convolve_ribbon)(const RibbonCall&);  // Null if the set does without it.
  void (*multiply_sparse)(const SparseCall&);
  void (*transform_sources)(const TransformCall&);
  void (*transform_weights)(const TransformCall&);
  void (*restore_targets)(const TransformCall&);
  void (*weighted_sum)(const AxisCall&);
  void (*maximum)(const AxisCall&);
  /// Output rows [first, last), counted over all groups of lanes.
  void (*warp)(const Warp&, Index first, Index last);
  /// `extended`: with the set's extension for dot products of bytes.
  const IntegerMicrokernels& (*integers)(bool extended);
};

struct DepthwiseCall;
struct PointwiseCall;
struct WeaveCall;

struct TrainingMicrokernels {
  /// As dot products, which fill the lanes however few the channels.
  void (*correlate)(const ProductCall&, float* weights, const float* tile);
  /// As outer products, which need no sums across lanes. `tile` comes from `transpose`.
  /// Unless it `accumulates`, it overwrites the weights.
  void (*correlate_transposed)(const ProductCall&, float* weights, const float* tile, bool accumulates);
  /// The same without the sources that are zero. `tile` comes from `transpose`, in panels of kChunk.
  void (*correlate_nonzeros)(const ProductCall&, float* weights, const float* tile, bool accumulates);
  /// Moves a tile's channels into the lanes, as [panel][float][channel of the panel], with the register tile's width
  /// or kChunk. It reads whole vectors' worth of channels.
  void (*transpose)(const ProductCall&, const float* tile, float* transposed, bool in_chunks);
  void (*weave)(const WeaveCall&);
  void (*unweave)(const WeaveCall&);
  void (*stream_depthwise)(const DepthwiseCall&);
  void (*stream_pointwise)(const PointwiseCall&);
  void (*transform_companion)(const TransformCall&);
  void (*restore_gradient)(const TransformCall&);
  /// `out` has the shape of `in`, and `gradient` the shape of the maximum.
  void (*maximum_gradient)(const AxisCall&, const float* gradient);
  void (*update)(const Update&, Index first, Index last);
};

/// The last three add dot products of bytes to the three before them, and share their build of `simd/`.
enum class Isa : std::uint8_t { sse4, avx2, avx512, neon, avx2_vnni, avx512_vnni, neon_dot };

/// Each build of `simd/` defines its own specialisation.
template <Isa>
const Microkernels& microkernels();
template <Isa>
const TrainingMicrokernels& training_microkernels();

}  // namespace shohin::kernels::cpu
