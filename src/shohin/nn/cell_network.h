// Networks composed of a genotype's cells, written C@K-L-M.
#pragma once

#include <array>

#include "shohin/nn/genotype.h"
#include "shohin/nn/layers.h"

namespace shohin {

struct Composition {
  Index channels;               // C. It doubles at each of the two reduction cells.
  std::array<Index, 3> depths;  // K, L and M: the normal cells before, between and after those.
};

Tensor cell_network(const Scope&, const Tensor& images, Index classes, const Genotype&, const Composition&);

}  // namespace shohin
