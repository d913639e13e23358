// A tile of one side of a convolution as the microkernels want it: split into phases, with zeros for padding.
#pragma once

#include "shohin/kernels/cpu/chain_runner.h"
#include "shohin/kernels/cpu/taps.h"

namespace shohin::kernels::cpu {

/// A size or a position in cells. An "image" is one group of interleaved images.
struct Extent {
  Index images = 0;
  Index rows = 0;
  Index columns = 0;

  bool operator==(const Extent&) const = default;
};

/// In scratch memory a tile is [channel][row phase][column phase][image][row][column][lane].
class TileGrid {
 public:
  struct Pitches {
    Index row, image, phase, channel;
  };

  /// `tile` spans whole images if it spans several. `margin` is the cells to leave behind each image and row.
  TileGrid(const Microkernels&, SideAxis y, SideAxis x, Index images, Index lanes, Extent tile, Extent margin);

  const Pitches& pitches() const { return pitches_; }
  /// The floats of temporary memory that `load` and `store` need.
  Index temporary_size() const { return temporary_size_; }

  /// Whether the tile at `origin` has cells outside the tensor, which `load` leaves as they are.
  bool clipped(Extent origin) const;

  /// The part of the tensor under a tile.
  Box box(Extent origin, Range channels) const;

  void load(const ChainRunner& source, Extent origin, Range channels, float* grid, float* temporary) const;
  void store(const ChainRunner& sink, Extent origin, Range channels, const float* grid, float* temporary,
             Partial* partials) const;

 private:
  struct Region {
    Index images;
    Range rows, columns;
    Box box;
  };

  Region region(Extent origin, Range channels) const;
  /// If a chain can run straight on the grid, reshapes the region's box to do so and returns where it starts.
  bool is_direct(Region&, Extent origin, Index& start) const;
  template <class Copy>
  void for_each_phase(const Region&, Extent origin, Index channels, Pitch, Copy) const;

  const Microkernels& simd_;
  SideAxis y_, x_;
  Index images_, lanes_;
  Extent tile_;
  bool whole_images_;
  Pitches pitches_{};
  Index temporary_size_;
};

}  // namespace shohin::kernels::cpu
