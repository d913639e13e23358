// A graph as JSON text beside named tensors. docs/model-file.md describes the format.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/safetensors.h"

namespace shohin {

struct ReadLimits {
  std::size_t bytes = SIZE_MAX;  // For the parameters that are stored without their zeros. Past it, a MemoryError.
  bool with_masks = true;        // Only training needs them.
};

/// Adds the graph's parameters and masks to `file`, and returns the text that refers to them.
std::string write_graph(const Graph&, Safetensors& file);

/// Records the graph on `inputs`, and moves its parameters out of `file`.
Graph read_graph(std::string_view text, Tensors inputs, Safetensors& file, ReadLimits = {});

}  // namespace shohin
