// Takes tiles between a tensor and their grid, through a chain.
//
// Tiles differ only in how the tensor's edges cut them, so each kind has its route worked out beforehand: the
// chain runs straight on the grid where rows are long, and a list of moves rearranges everything else.
#pragma once

#include "shohin/kernels/cpu/chain_runner.h"
#include "shohin/kernels/cpu/tile_grid.h"

namespace shohin::kernels::cpu {

class TileTransfer {
 public:
  enum class Direction : std::uint8_t { load, load_words, store };

  /// A task's grid. Loads write only cells inside the tensor, so the padding needs clearing only when those are
  /// other cells than last time.
  struct Staging {
    float* grid;
    Index size;  // What to clear. Zero if nothing depends on the padding.
    float* temporary;
    float padding = 0;
    const void* cleared_for = nullptr;
  };

  /// For a tensor of `images` images, cut into `counts` tiles. The grid and the chain must outlive the transfer.
  TileTransfer(const Microkernels&, const TileGrid&, const ChainRunner&, Direction, Index images, Extent counts);

  /// The floats of temporary memory that `load` and `store` need.
  Index temporary_size() const { return temporary_size_; }

  /// The part of the tensor under a tile.
  Box box(Extent origin, Range channels) const { return box_of(cut_at(origin), origin, channels); }

  void load(Extent origin, Range channels, Staging&) const;
  void store(Extent origin, Range channels, const float* grid, float* temporary, Partial* partials) const;

 private:
  /// The positions of the tensor that a tile takes, counted from its first cell.
  struct Cut {
    Index images;
    Range rows, columns;

    bool operator==(const Cut&) const = default;
  };

  struct Route {
    Cut cut;
    bool padded = false;
    bool direct = false;      // The chain runs on the grid,
    bool by_rows = false;     // perhaps row by row.
    std::vector<Move> moves;  // Otherwise.
  };

  Cut cut_at(Extent origin) const;
  Box box_of(const Cut&, Extent origin, Range channels) const;
  Route plan_route(const Cut&, Direction) const;
  std::vector<std::int32_t> origins_of(const Cut&, Direction) const;
  const Route& route_at(Extent origin) const;
  /// Reshapes a box for a direct route, and returns where it starts in the grid.
  Index place_in_grid(const Route&, Box&) const;
  GatherCall gather_for(const Route&) const;

  const Microkernels& simd_;
  const TileGrid& grid_;
  const ChainRunner& chain_;
  Index images_;
  bool moves_words_;
  std::optional<Inlet> inlet_;  // If the moves can compute the chain themselves.
  Spacing spacing_;
  std::vector<Route> routes_;
  Index temporary_size_ = 0;
};

}  // namespace shohin::kernels::cpu
