// The table of op cases. Each is checked forwards against its reference, and backwards against finite differences.
#pragma once

#include "shohin/kernels/reference/tensors.h"
#include "shohin/kernels/reference/windows.h"
#include "shohin/ops/ops.h"
#include "support/checks.h"

namespace shohin::test {

namespace ref = kernels::reference;
using ref::Array;
using Arrays = std::vector<Array>;

struct Case {
  struct Input {
    Shape shape;
    float low = -1;
    float high = 1;
    bool differentiated = true;
  };

  std::string name;
  std::vector<Input> inputs;
  std::function<Tensor(const Tensors&)> op;
  std::function<Array(const Arrays&)> reference;
  /// Optional: reference kernels for the gradients of the first inputs, from the inputs and the output's gradient.
  std::function<Arrays(const Arrays&, const Array&)> gradients;
  Mode mode = Mode::inference;
};

using Cases = std::vector<Case>;

Cases convolution_cases();
/// All the same layers in int8. Only a few of them are in the table.
Cases int8_convolution_cases();
Cases elementwise_cases();
Cases layer_cases();
Cases shape_cases();

}  // namespace shohin::test
