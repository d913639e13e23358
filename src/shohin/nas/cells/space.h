// The compositions that a search may try.
#pragma once

#include <functional>

#include "shohin/core/random.h"
#include "shohin/nn/composition.h"

namespace shohin {

/// Section 4.2 of van Ipenburg, Sapra and Pimentel, with their values.
struct GridRule {
  std::vector<Index> channels{12, 24, 36};
  std::vector<Index> depths{18};  // Sums of K, L and M.
  Index least_depth = 2;          // Of a block.
  Index balance = 6;              // The most by which two blocks' depths differ.
  Index distance = 4;             // The least, in cells, from the triple that was kept before.
  Index size_limit = 3'300'000;   // A triple goes if it has this many parameters at the most channels.
};

/// It walks the sorted triples outward from the balanced one, in both directions.
std::vector<Composition> grid(const GridRule&, const std::function<Index(const Composition&)>& params_of);

/// The paper's 54. Its rule gives one more triple, 5-5-8.
std::vector<Composition> paper_grid();

class CellSpace {
 public:
  /// Just these, of which there is at least one.
  explicit CellSpace(std::vector<Composition> members) : members_(std::move(members)) {}
  /// Any widths in fours up to those of `channels`, with up to `depth` normal cells in all.
  CellSpace(Index channels, Index depth) : channels_(channels), depth_(depth) {}

  /// Empty for a free space.
  const std::vector<Composition>& members() const { return members_; }

  /// Small networks are as likely as large ones.
  Composition draw(Random&) const;
  /// Takes each block from either parent, and then changes a little.
  Composition breed(const Composition&, const Composition&, Random&) const;

 private:
  Composition nearest(Composition) const;

  std::vector<Composition> members_;
  Index channels_ = 0, depth_ = 0;
};

}  // namespace shohin
