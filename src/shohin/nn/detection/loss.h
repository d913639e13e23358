// The loss of PP-YOLOE (Xu et al., 2022), with which YOLO-NAS trains.
#pragma once

#include <array>

#include "shohin/core/tensor.h"
#include "shohin/model/image.h"

namespace shohin {

using LossGains = std::array<float, 3>;  // In the order of the terms.
inline constexpr LossGains kPublishedGains{1, 2.5F, 0.5F};

/// Each term is weighted, and divided by the sum of the scores to learn. The loss is their sum.
struct DetectionLoss {
  Tensor classes;  // Varifocal.
  Tensor iou;      // Generalised.
  Tensor dfl;      // Distribution focal.
};

/// `output` is as in model/boxes.h, for images of this size, and `truths` as in ops/assignment.h.
DetectionLoss detection_loss(const Tensor& output, const Tensor& truths, Index classes, ImageSize,
                             const LossGains& = kPublishedGains);

}  // namespace shohin
