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

/// In a layer whose cells are whole vectors, and with offsets in floats.
struct DepthwiseCall {
  static constexpr int kWidestRun = 3;
  static constexpr int kMostCells = 8;  // In a tile. With the gradient, twice `tile_vectors`.

  /// Taps of a kernel row, each of which links a target with the source that the one before links its neighbour with.
  struct Run {
    std::int32_t from;  // In a staged row.
    std::int32_t tap, width;
  };

  /// Equally spaced targets of one row, as many as the registers hold.
  struct Tile {
    std::int32_t to, cells;
    const Run *first, *last;
  };

  /// A row of the kernel that meets a row of the source.
  struct Line {
    std::int32_t from;  // In the ring.
    std::int32_t taps;
  };

  struct Row {
    std::int32_t first_source, last_source;  // The rows that must be in the ring.
    const Line *first, *last;
  };

  /// The distance from an element to the one that is worth prefetching as it is used. A task may have only a part of
  /// each channel, so the distance grows by `gap` from offset `turn` on.
  struct Lead {
    Index distance, turn, gap;
  };

  struct Side {
    Index rows, row_pitch, channel_pitch;
    Index step;  // Between the cells of a tile.
    Lead lead;
  };

  ShortChain source, companion, sink;
  float* destination;  // May be null.
  Side from, to;
  const Row* rows;  // Of one image.
  const Tile *first_tile, *last_tile;
  const std::int32_t* ring_rows;  // Where each row of the source is staged.
  const Index* tap_order;         // For each packed weight, its place among the taps of the runs.
  Index taps;

  Index first_channel, last_channel;
  Index first_row, last_row;  // Counted through all images.
  Index first_image;
  const float* weights;  // Null if only their gradient is wanted.
  float* gradient;       // May be null.
  Partial* partials;     // [channel][reduction]
  int reductions;
  float* ring;     // Zero wherever no row is staged.
  float* scratch;  // Two vectors for each tap.
};

/// Runs of kPieceFloats that will soon be needed, one of which is due every `period` steps of a product.
struct Pacer {
  static constexpr Index kPieceFloats = 4 * kCacheLine;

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
  const float* weights;  // [source][width]. May be null.
  Index width;
  float* results;
  const float* companions;  // May be null.
  Index result_pitch, companion_pitch;
  float* totals;  // [tile of sources][kTotals], which begin with [source][target].
  Pacer* pacer;
};

}  // namespace shohin::kernels::cpu
