#include "shohin/nn/genotype.h"

namespace shohin {

const Genotype& snas_mild() {
  using enum CellEdge::Kind;
  // clang-format off
  static const Genotype genotype{
      .normal = {.nodes = {{{separable, 0}, {separable, 1}},
                           {{skip, 0},      {dilated, 1}},
                           {{skip, 0},      {skip, 1}},
                           {{skip, 0},      {separable, 1}}},
                 .outputs = {2, 3, 4, 5}},
      .reduction = {.nodes = {{{max_pool, 0}, {max_pool, 1}},
                              {{max_pool, 1}, {skip, 2}},
                              {{max_pool, 1}, {skip, 2}},
                              {{max_pool, 0}, {dilated, 2, 5}}},
                    .outputs = {2, 3, 4, 5}}};
  // clang-format on
  return genotype;
}

}  // namespace shohin
