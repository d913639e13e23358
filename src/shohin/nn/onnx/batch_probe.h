// A model is replayed at whatever batch suits the work, while a file may hold for one batch only. The probe records
// each op a second time at another batch, and so finds any that does not treat every image on its own.
#pragma once

#include <unordered_map>

#include "shohin/core/tensor.h"

namespace shohin::onnx {

class BatchProbe {
 public:
  explicit BatchProbe(const Tensor& images);

  /// Takes the nodes in the order of recording, and keeps them alive. Throws an InputError for one that mixes the
  /// images or fixes their number.
  void follow(const Tensor&);
  bool depends_on_images(const Tensor& t) const { return t && twins_.contains(&t.node()); }

 private:
  struct Twin {
    Tensor original, other;
  };

  Index batch_, other_batch_;
  std::unordered_map<const Node*, Twin> twins_;
};

}  // namespace shohin::onnx
