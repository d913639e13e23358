#include "shohin/ops/sparsity.h"

#include <algorithm>

#include "shohin/core/device.h"
#include "shohin/core/parameter.h"
#include "shohin/kernels/backend.h"

namespace shohin {

std::shared_ptr<const kernels::SparsePattern> sparse_pattern(const kernels::ConvolutionGeometry& g,
                                                             const Tensor& weight, const Expansion& expansion) {
  using kernels::SparsePattern;
  if (!expansion.options().zeros_are_final || !expansion.options().fuse) return nullptr;
  Tensor source = weight;  // A linear layer's is a view of its matrix.
  while (made_by(source, "view") && source.node().inputs[0].shape() == Shape{source.size(0), source.size(1)})
    source = Tensor(source.node().inputs[0]);
  const std::optional<Parameter> parameter = Parameter::from(source);
  if (!parameter || !source.node().variable->storage.has_many_zeros()) return nullptr;
  const std::vector<float> values = parameter->read();
  const Index nonzeros = std::ssize(values) - std::ranges::count(values, 0.0F);
  if (!expansion.device().backend().gains_from_zeros(g, nonzeros)) return nullptr;

  auto pattern = std::make_shared<SparsePattern>();
  const Index fan_in = weight.elements() / weight.size(0);
  for (Index row = 0; row < weight.size(0); ++row) {
    for (std::int32_t column = 0; column < fan_in; ++column) {
      if (values[row * fan_in + column] != 0) pattern->columns.push_back(column);
    }
    // A layer without weights still has something to pack.
    while (pattern->columns.empty() || pattern->columns.size() % SparsePattern::kGrain != 0)
      pattern->columns.push_back(-1);
    pattern->row_starts.push_back(static_cast<std::int32_t>(pattern->columns.size()));
  }
  return pattern;
}

}  // namespace shohin
