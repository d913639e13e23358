// The two detectors that the YOLO-NAS paper compares with, after Ultralytics' descriptions. Both have YOLOv8's head.
#pragma once

#include "shohin/nn/scope.h"

namespace shohin {

// `width` multiplies the body's channels.

Tensor yolov8n(const Scope&, const Tensor& images, Index classes, double width = 1);
Tensor yolov5n(const Scope&, const Tensor& images, Index classes, double width = 1);

}  // namespace shohin
