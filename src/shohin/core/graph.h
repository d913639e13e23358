// Whole graphs: walking them, counting them and recording them again on other inputs.
#pragma once

#include <functional>

#include "shohin/core/parameter.h"

namespace shohin {

/// The first output of every node that `outputs` depend on, in the order of recording.
/// The walk stops at, and leaves out, nodes for which `known` is true.
Tensors ancestors(const Tensors& outputs, const std::function<bool(const Node&)>& known = {});

/// Every parameter that `outputs` depend on, of all kinds.
Parameters parameters_of(const Tensors& outputs);

/// A function from tensors to tensors, held as the nodes between them. The shapes that it was recorded with
/// are only an example: no op's settings depend on the batch or the image size.
struct Graph {
  Tensors inputs;
  Tensors outputs;

  /// Gives what takes the place of a node's first output: its `copy`, or anything else.
  using Rewrite = std::function<Tensor(const Tensor& original, const Tensor& copy)>;

  /// Records the same ops on other inputs. Parameters are shared, not copied.
  Tensors operator()(const Tensors& arguments, const Rewrite& = {}) const;

  Parameters parameters() const { return parameters_of(outputs); }
};

}  // namespace shohin
