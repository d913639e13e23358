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

/// From 1 if two tasks' labels go with the same places, or colours, to 0 if with different ones. Different places
/// compete for the late layers, where they meet, and different colours for all. A dense task, or one that no pixel
/// tells anything about, counts as needing all alike.
struct EvidenceOverlaps {
  TaskPairs places, colours;
};

EvidenceOverlaps evidence_overlaps(const std::vector<Task>&, const ImageCache& train);

}  // namespace shohin
