// Detections in the form that COCO's tools score.
#pragma once

#include "shohin/datasets/dataset.h"
#include "shohin/model/boxes.h"

namespace shohin {

class CocoResults {
 public:
  /// Images and classes keep the numbers that a COCO dataset gave them. In other data, an image goes by its file's name
  /// without the extension, and a class by its position.
  explicit CocoResults(const Dataset& dataset) : class_ids_(dataset.class_ids) {}

  /// `number` names an image that has no file.
  void add(const Sample&, Index number, std::span<const Detection>);
  std::string text() const { return '[' + entries_ + "]\n"; }

 private:
  std::vector<Index> class_ids_;
  std::string entries_;
};

}  // namespace shohin
