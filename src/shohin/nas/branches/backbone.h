// A network with a head for each task, seen as what each task needs of it and where a task may leave another.
#pragma once

#include <array>
#include <unordered_map>

#include "shohin/model/model.h"
#include "shohin/model/summary.h"

namespace shohin {

/// Its steps are the nodes that depend on the image, in order. Its layers are those of them that multiply.
class Backbone {
 public:
  struct Step {
    Tensor tensor;
    Cost cost;
    std::vector<bool> needed_by;  // Each task.

    bool is_layer() const { return cost.macs > 0; }
  };

  explicit Backbone(const Model&);

  const Model& model() const { return model_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// Where a tensor is among the steps, if it is.
  std::optional<std::size_t> position_of(const Tensor&) const;

  /// The positions of a task's layers. The last is its head.
  const std::vector<std::size_t>& layers(std::size_t task) const { return layers_[task]; }
  /// Whether the task's graph can be cut after this many layers: no more tensors cross there than a layer before or
  /// after. That is after each layer of a chain, and between residual blocks or cells.
  bool can_cut(std::size_t task, Index layers) const;

  /// A layer's kernel size, 1 if it has no padding, and its stride. All are -1 if there is no such convolution.
  std::array<double, 3> code_of(std::size_t task, Index layer) const;

 private:
  void count_crossings(std::size_t task);

  Model model_;
  std::vector<Step> steps_;
  std::unordered_map<const Node*, std::size_t> positions_;
  std::vector<std::vector<std::size_t>> layers_;
  std::vector<std::vector<Index>> crossings_;  // Before each of a task's layers.
};

}  // namespace shohin
