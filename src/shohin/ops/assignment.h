// Matches a detector's anchors with the objects that they should learn.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// Each object claims the 13 anchors inside it with the largest score * IoU^6. No gradient flows through this.
///
///   points     [1, 3, anchors]            x, y and stride, in pixels
///   logits     [batch, classes, anchors]
///   distances  [batch, 4, anchors]        from the anchor to its box's left, top, right and bottom, in strides
///   truths     [batch, 5, objects]        left, top, right, bottom and class; from the last object on, class -1
///   result     [batch, 6, anchors]        the class or -1, the score to learn, and the object's four distances
Tensor assign_anchors(const Tensor& points, const Tensor& logits, const Tensor& distances, const Tensor& truths);

}  // namespace shohin
