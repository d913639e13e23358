// The layers of a network that can be quantised, and the network with any choice of them replaced.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/ops/convolution.h"

namespace shohin {

enum class Precision : std::uint8_t {
  int8,
  int8_weights,  // As small in the file, but multiplied in floats, where that is quicker.
  float32,
};
inline constexpr std::array kPrecisionNames{"int8", "int8 weights", "float32"};

using Precisions = std::vector<Precision>;

class Int8Layers {
 public:
  /// Gives a grid for each of these tensors.
  using Calibrator = std::function<std::vector<kernels::ByteGrid>(const Tensors&)>;

  /// Finds every convolution and linear layer, folds in the batch norm behind it, and rounds its weights.
  Int8Layers(Graph network, const Calibrator&);

  std::size_t size() const { return layers_.size(); }
  /// The layer's name in every network from here, where no other has it.
  const std::string& name(std::size_t i) const { return layers_[i].name; }

  Graph network_with(const Precisions&) const;

 private:
  struct Layer {
    std::string name;
    Tensor convolution, norm;  // The second may be absent.
    Int8Parameters parameters;
  };

  void find_layers();

  Graph network_;
  std::vector<Layer> layers_;
};

}  // namespace shohin
