// Two cheap measurements of how well tasks will get along in shared layers.
#pragma once

#include "shohin/model/model.h"
#include "shohin/train/recipe.h"

namespace shohin {

/// A value for each task and each task before it.
using TaskPairs = std::vector<std::vector<double>>;

/// The cosine between two tasks' gradients on a few batches, as a mean over their common layers. It is high for tasks
/// that help each other, but near 0 for any whose labels are independent, in conflict or not.
TaskPairs gradient_agreements(const Model&, const ImageCache& train, const Recipe&, const DevicePtr&);

/// From 1 if two tasks' labels go with the same parts and colours of the image, to 0 if with different ones. Those
/// compete for every narrow layer. A dense task, or one that no part tells anything about, counts as needing all parts.
TaskPairs evidence_overlaps(const std::vector<Task>&, const ImageCache& train);

}  // namespace shohin
