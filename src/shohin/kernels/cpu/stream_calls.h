// The arguments of the microkernels that stream a training batch through a layer. See training/depthwise_stream.h and
// training/pointwise_stream.h.
#pragma once

#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

/// A chain of cheap functions, which a microkernel interprets on a few vectors at a time, in its registers.
struct ShortChain {
  static constexpr int kLongest = 8;
  static constexpr Function kInSources[] = {Function::add, Function::affine, Function::relu, Function::relu6};
  static constexpr Function kOnlyInSinks[] = {Function::relu_slope, Function::relu6_slope, Function::moments,
                                              Function::correlate};

  struct Step {
    Function function;
    bool prefetches;                    // No earlier step has read its tensor.
    const float *data, *scale, *shift;  // The last two are never null.
  };

  Step steps[kLongest];
  int length = 0;
};

/// Between some channels and *bundles* of `ways` of them, in which each vector, or *cell*, is one pixel of all those.
struct WeaveCall {
  const float* from;
  float* to;
  Index ways, channels;
  Index length;  // The floats of one channel.
  Index channel_pitch, bundle_pitch;
};

/// Some rows of cells, in each of some bundles of a depthwise layer. Offsets are in floats.
struct DepthwiseCall {
  static constexpr int kWidestRun = 3;

  /// Taps of a kernel row, each of which links a target with the source that the one before links its neighbour with.
  struct Run {
    std::int32_t from, tap, width;
    std::uint32_t inside;  // A bit for each of its sources that is not padding.
  };

  /// Equally spaced targets of one row: up to twice `tile_vectors` for both products, and twice that again for one.
  struct Tile {
    std::int32_t to, cells;
    const Run *first, *last;
  };

  /// A row of the kernel that meets a row of the source.
  struct Line {
    Index from, tap;
  };

  /// Rows are counted through all images.
  struct Band {
    Index first_row, last_row;
    Index first_source, last_source;  // The rows under it that no band before it needs.
    Index place;                      // Of the first of those in the ring.
  };

  /// The distance from an element to the one that is worth prefetching as it is used. A task may have only a part of
  /// each channel, so the distance grows by `gap` from offset `turn` on.
  struct Lead {
    Index distance, turn, gap;
  };

  struct Side {
    Index row_pitch, bundle_pitch;
    Index step;  // Between the cells of a tile.
    Lead lead;
  };

  /// If `source` is not empty, each band's rows go through it into the ring.
  ShortChain source, companion, sink;
  const float* sources;  // Otherwise, the first bundle's tensor or ring.
  float* destination;    // May be null.
  Side from, to;
  const Band *first_band, *last_band;
  const Line* const* row_starts;  // And the end of the last.
  Index origin;                   // The row with which the tensors on the targets' side begin.
  const Tile *first_tile, *last_tile;
  const Index* tap_order;  // For each packed weight, its place among the taps of the runs.
  Index taps, ways;

  Index first_channel, last_channel;
  const float* weights;  // Null if only their gradient is wanted.
  float* gradient;       // May be null.
  Partial* partials;     // [channel][reduction]. Only bundles of one channel have any.
  int reductions;
  float* ring;
  Index ring_rows;
  float* scratch;      // Two vectors for each tap. They last from a bundle's first call to its last.
  bool opens, closes;  // Whether this is the first, and the last.
  bool stages;         // Each band's sources, or the caller has done that.
};

/// Pieces like those of a Lookahead, one of which is due every `period` steps of a product.
struct Pacer {
  const float* const* next;
  Index offset;  // To add to each.
  Index period, countdown;
};

/// Both products of a pointwise layer, for a few targets, on rows of kVectors vectors with one more between them.
struct PointwiseCall {
  static constexpr Index kVectors = 16;
  static constexpr Index kMostTargets = 6;
  static constexpr Index kTotals = 32;  // The floats that a tile of dot products adds to.

  const float* sources;  // In whole tiles of rows.
  Index source_pitch, depth, targets;
  const float* weights[kMostTargets / 2];  // [source][width], for each pair of targets. May be null.
  Index width;
  float* results;
  const float* companions;  // May be null.
  Index result_pitch, companion_pitch;
  float* totals;  // [tile of sources][kTotals], which begin with [source][target].
  Pacer* pacer;
};

}  // namespace shohin::kernels::cpu
