// Drop path and the auxiliary head, with which NASNet and its descendants train. They are added to a copy of the graph,
// so a model never holds them.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/model/model.h"

namespace shohin {

bool has_cells(const Graph&);

class AidedNetwork {
 public:
  struct Options {
    bool drop_path = false, auxiliary = false;
    std::uint64_t seed = 0;
  };

  /// Records the model's network on `images`.
  AidedNetwork(const Model&, const Tensor& images, const Options&);

  /// Before each run. Each image loses each edge by this chance, and its other edges grow to make up for that.
  void drop_paths(Plan&, float chance, Index step) const;

  Tensors outputs;
  /// For each classification, logits from the second reduction cell.
  std::map<std::size_t, Tensor> auxiliary;

 private:
  std::uint64_t seed_;
  Tensors edge_scales_;
};

}  // namespace shohin
