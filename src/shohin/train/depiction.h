// A task's labels and answers, in words and in pictures.
#pragma once

#include <span>

#include "shohin/model/image.h"
#include "shohin/model/task.h"

namespace shohin {

/// The class's name or the value in full. Empty for kUnknown.
std::string label_text(const Task&, float label);

/// A dense task's maps, which have the image's size: classes as tints on the image, and values on a scale that runs
/// over the range of `like`.
Image depict(const Task&, const Image&, std::span<const float> maps, std::span<const float> like);

}  // namespace shohin
