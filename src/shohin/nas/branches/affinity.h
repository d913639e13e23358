// How well tasks get along in shared layers, read off their gradients on a few batches.
#pragma once

#include "shohin/train/recipe.h"
#include "shohin/model/model.h"

namespace shohin {

/// Both are means over the layers that two tasks have in common.
struct Affinity {
  /// The cosine between their gradients. It is near 0 for tasks whose labels are independent, in conflict or not.
  double agreement = 0;
  /// 1 if both lean on each channel alike, and less the more they have divided the channels between them.
  double overlap = 1;
};

/// For each task and each task before it. The model should have had some training, or nothing is divided yet.
std::vector<std::vector<Affinity>> measure_affinities(const Model&, const ImageCache& train, const Recipe&, const DevicePtr&);

}  // namespace shohin
