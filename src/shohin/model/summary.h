// A network's size and cost, as sums over its nodes.
#pragma once

#include "shohin/core/graph.h"

namespace shohin {

struct Cost {
  Index params = 0;  // Weights, frozen or not. Running statistics do not count.
  Index nonzero_params = 0;
  Index macs = 0;  // Of convolutions and matrix products.
  Index nonzero_macs = 0;

  Cost& operator+=(const Cost&);
};

struct LayerSummary {
  std::string name, op;
  Shape output;
  Cost cost;
};

struct Summary {
  std::vector<LayerSummary> layers;  // The nodes that have a name, weights or multiply-adds.
  Cost total;
};

/// The weight that `t` is, perhaps reshaped.
std::optional<Parameter> weight_behind(Tensor t);

/// At the shapes with which `outputs` were recorded. Only zeros in a weight matrix or kernel count as
/// pruned: a bias that happens to be zero is still stored and added.
Summary summarise(const Tensors& outputs);

/// Its cost as it runs: with its branches merged, and each batch norm after a convolution folded into that.
Cost fused_cost(const Graph&);

/// Whether any of its layers is int8.
bool is_quantized(const Graph&);

}  // namespace shohin
