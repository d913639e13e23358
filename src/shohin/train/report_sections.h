// The sections of a report on a trained model. A run, or a search, puts them on a page with its own.
#pragma once

#include "shohin/report/html.h"
#include "shohin/train/evaluation.h"
#include "shohin/train/recipe.h"
#include "shohin/train/run_state.h"

namespace shohin {

Html summary_section(const Evaluation&);

/// The losses, the scores on `val` and the learning rate, by epoch.
Html curves_section(const std::vector<Task>&, const std::vector<EpochRecord>&);

/// For each task: its classes' scores, its confusion matrix or its answers against the labels, and its worst mistakes.
/// `images` and `samples` are those that were scored.
Html task_sections(const Model&, const Scores&, const ImageCache& images, const Samples& samples, const DevicePtr&);

/// Some training images and their labels, as the network gets them.
Html augmentation_section(const Model&, const ImageCache& train, const Recipe&, const DevicePtr&);

}  // namespace shohin
