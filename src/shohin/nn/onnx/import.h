// Records an ONNX graph as Shohin's ops. Sizes that the graph computes are folded, so the result holds for the
// shapes that it is imported with.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/safetensors.h"
#include "shohin/nn/onnx/file.h"

namespace shohin::onnx {

// Both throw an InputError that names the node, for anything that Shohin cannot compute exactly. The graph's outputs
// are the file's, in order.

/// For a file with one input, which gets this shape. The result also holds for any other batch.
Graph import_network(const File&, const Shape& images);

/// For one run on these tensors, by name. They may serve where a constant is needed, as a shape or a statistic.
/// The graph's inputs are those that hold floats, and have their names.
Graph import_for(const File&, const std::map<std::string, Safetensors::Entry>& inputs);

}  // namespace shohin::onnx
