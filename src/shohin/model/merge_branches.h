// Rewrites each RepVGG block as the one convolution that it equals in inference (Ding et al., 2021).
#pragma once

#include "shohin/core/graph.h"

namespace shohin {

/// A sum of a 3x3 convolution, a 1x1 convolution and perhaps the input itself, where each convolution may have a batch
/// norm, becomes one convolution with new weights. A batch norm after the sum stays, so the result can still train.
Graph with_branches_merged(const Graph&);

}  // namespace shohin
