// Writes Shohin's ops as ONNX operators.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/nn/onnx/file.h"

namespace shohin::onnx {

/// The graph as it runs in inference, with batch norm kept. The inputs keep their names and shapes, but for the
/// first axis of each input and output, which becomes a dynamic batch.
File export_network(const Graph&, const Names& outputs);

}  // namespace shohin::onnx
