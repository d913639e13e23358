// The networks from which a board's profile is learnt.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/core/random.h"

namespace shohin {

/// A cell network, a detector, or a stack of the blocks that vision networks are made of, of any width and size. It is
/// recorded on one image.
Graph random_network(Random&);

}  // namespace shohin
