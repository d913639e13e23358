#include "shohin/nn/cell_network.h"

#include "shohin/core/error.h"
#include "shohin/nn/parts.h"

namespace shohin {
namespace {

/// Halves the size with two pointwise convolutions of stride 2, the second one pixel down and to the right.
Tensor factorised_reduce(const Scope& s, const Tensor& x, Index channels) {
  const Tensor active = relu(x);
  const Tensor even = conv(s / "even", active, channels / 2, {.stride = 2});
  const Tensor odd = conv(s / "odd", active, channels - channels / 2, {.stride = 2, .padding = Padding(-1, -1, 1, 1)});
  return batch_norm(s / "bn", concat({even, odd}));
}

Tensor separable_half(const Scope& s, const Tensor& x, const ConvOptions& options) {
  return conv_bn(s / "pw", depthwise(s / "dw", relu(x), options), x.size(1));
}

Tensor row_then_column(const Scope& s, const Tensor& x, Index kernel, Index stride) {
  const Tensor rows = conv(s / "row", relu(x), x.size(1), {.kernel = {1, kernel}, .stride = {1, stride}});
  return conv_bn(s / "column", rows, x.size(1), {.kernel = {kernel, 1}, .stride = {stride, 1}});
}

Tensor edge(const Scope& s, const Tensor& x, const CellEdge& e, Index stride, bool pool_norm) {
  const Pooling pooling{.kernel = e.kernel, .stride = stride, .padding = e.kernel / 2};
  const auto after_pool = [&](const Tensor& y) { return pool_norm ? batch_norm(s / "bn", y) : y; };
  switch (e.kind) {
    case CellEdge::Kind::skip: return stride == 1 ? x : factorised_reduce(s, x, x.size(1));
    case CellEdge::Kind::max_pool: return after_pool(max_pool(x, pooling));
    case CellEdge::Kind::average_pool: return after_pool(average_pool(x, pooling));
    case CellEdge::Kind::row_then_column: return row_then_column(s, x, e.kernel, stride);
    case CellEdge::Kind::dilated: return separable_half(s, x, {.kernel = e.kernel, .stride = stride, .dilation = 2});
    case CellEdge::Kind::separable: break;
  }
  return separable_half(s / 2, separable_half(s / 1, x, {.kernel = e.kernel, .stride = stride}), {.kernel = e.kernel});
}

const Tensor& state_at(const Tensors& states, Index index) {
  if (index < 0 || index >= std::ssize(states))
    throw InputError("the genotype reads state {} where {} exist", index, states.size());
  return states[index];
}

/// `states` starts with the two inputs, brought to the cell's width and to one size.
Tensor cell(const Scope& s, Tensors states, const Genotype& genotype, bool reduces) {
  const Cell& structure = reduces ? genotype.reduction : genotype.normal;
  const Index stride = reduces ? 2 : 1;
  for (const auto& edges : structure.nodes) {
    Tensor sum;
    for (Index i = 0; const CellEdge& e : edges) {
      const Scope place = s / "node" / std::ssize(states) / i++;
      Tensor y = edge(place, state_at(states, e.source), e, e.source < 2 ? stride : 1, genotype.pool_norm);
      if (y != states[e.source]) y = named(y, place.path());
      sum = sum ? sum + y : y;
    }
    states.push_back(sum ? sum : average_pool(states[1], {.kernel = 1, .stride = stride}) * 0);
  }
  Tensors outputs;
  for (const Index index : structure.outputs) outputs.push_back(state_at(states, index));
  return named(concat(outputs), s.path());
}

}  // namespace

Tensor cell_network(const Scope& s, const Tensor& images, Index classes, const Genotype& genotype,
                    const Composition& composition) {
  const auto [k, l, m] = composition.depths;
  const auto reduces = [first = k, second = k + l + 1](Index i) { return i == first || i == second; };
  Tensor newer = conv_bn(s / "stem", images, 3 * composition.widths[0], {.kernel = 3});
  Tensor older = newer;
  for (Index i = 0, block = 0; i < k + l + m + 2; ++i) {
    const Scope c = s / "cell" / i;
    if (reduces(i)) ++block;
    const Index channels = composition.widths[block];
    const Tensors inputs{
        reduces(i - 1) ? factorised_reduce(c / "older", older, channels) : conv_bn(c / "older", relu(older), channels),
        conv_bn(c / "newer", relu(newer), channels)};
    older = newer;
    newer = cell(c, inputs, genotype, reduces(i));
  }
  return classifier(s / "head", newer, classes);
}

}  // namespace shohin
