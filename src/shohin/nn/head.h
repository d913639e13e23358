// A classifier's last layer, which is replaced when its network goes on to learn other classes.
#pragma once

#include "shohin/core/graph.h"

namespace shohin {

/// The weights of the linear layer that makes the last output. None if the network ends in something else.
Parameters head_of(const Graph&);

/// The network with a new linear layer as its only output, in place of its head or, if it has none, on its last
/// output. The other parameters are shared.
Graph with_new_head(const Graph&, Index classes, std::uint64_t seed);

}  // namespace shohin
