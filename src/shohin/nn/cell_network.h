// Networks composed of a genotype's cells.
#pragma once

#include "shohin/nn/composition.h"
#include "shohin/nn/genotype.h"
#include "shohin/nn/layers.h"

namespace shohin {

/// A cell's output is named "cell.N", and that of each edge but an identity "cell.N.node.STATE.EDGE".
Tensor cell_network(const Scope&, const Tensor& images, Index classes, const Genotype&, const Composition&);

}  // namespace shohin
