// A graph as JSON text beside named tensors. docs/model-file.md describes the format.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/safetensors.h"

namespace shohin {

/// Adds the graph's parameters and masks to `file`, and returns the text that refers to them.
std::string write_graph(const Graph&, Safetensors& file);

/// Records the graph on `inputs`, and moves its parameters out of `file`.
Graph read_graph(std::string_view text, Tensors inputs, Safetensors& file);

}  // namespace shohin
