// Runs a model over labelled images, for its scores.
#pragma once

#include "shohin/datasets/image_cache.h"
#include "shohin/model/predictor.h"
#include "shohin/train/scores.h"

namespace shohin {

/// Gets each image's number and its answer in each task, in order. Boxes are in the image's own pixels.
using AnswerTaker = std::function<void(Index, const std::vector<Answer>&)>;

void predict_each(Predictor&, const ImageCache&, const AnswerTaker&);

/// The images' tasks must be the model's, with the same numbers for the classes.
Scores score(Predictor&, const ImageCache&, const AnswerTaker& also = {});
Scores score(const Model&, const ImageCache&, const DevicePtr&);

/// Gives each detection the threshold with the best F1 on these images, unless there are none.
void choose_thresholds(Model&, const ImageCache& val, const DevicePtr&);

}  // namespace shohin
