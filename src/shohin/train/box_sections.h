// The parts of a report that only a detector has.
#pragma once

#include "shohin/report/html.h"
#include "shohin/train/scoring.h"

namespace shohin {

/// Each class's scores and its curve of precision against recall, and F1 against the threshold.
Html box_class_section(const TaskScore&);

/// The image with its labels, and with the boxes that reach the task's threshold.
std::vector<Image> box_pictures(const Task&, const ImageCache&, Index image, const Answer&);

/// Large enough to read the names of boxes, which are in its pixels.
Image with_boxes(const Image&, std::vector<Box>, const Task&);
Image with_boxes(const Image&, const std::vector<Detection>&, const Task&);

}  // namespace shohin
