// A network's last layers, which are replaced when it goes on to learn other tasks.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/model/task.h"

namespace shohin {

/// The scope of the layers that `with_new_heads` adds.
inline constexpr std::string_view kHeadsScope = "heads";

/// The parameters of those layers, or else of a last linear layer. None if the network ends in something else.
Parameters head_of(const Graph&);

// Both put the new layers in place of the network's head or, if it has none, on its last output. The other
// parameters are shared.

/// The network with a new linear layer as its only output.
Graph with_new_head(const Graph&, Index classes, std::uint64_t seed);

/// The network with an output for each task. A label for the whole image is read off the deepest maps, averaged.
/// Dense tasks share a decoder, which is added unless the network ends in maps of its input's size.
Graph with_new_heads(const Graph&, const std::vector<Task>&, std::uint64_t seed);

}  // namespace shohin
