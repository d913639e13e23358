// A task's labels and answers, in words and in pictures.
#pragma once

#include <span>

#include "shohin/datasets/sample.h"
#include "shohin/model/task.h"

namespace shohin {

/// The class's name or the value in full. Empty for kUnknown.
std::string label_text(const Task&, float label);

/// A dense task's maps, which have the image's size: classes as tints on the image, and values on a scale that runs
/// over the range of `like`.
Image depict(const Task&, const Image&, std::span<const float> maps, std::span<const float> like);

/// Outlines the boxes in an RGB image, each in its class's colour and with its name.
void draw_boxes(Image&, std::span<const Box>, const Task&);

}  // namespace shohin
