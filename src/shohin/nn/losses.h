// Losses. Each is the mean over the batch, and over the pixels of a dense output.
#pragma once

#include "shohin/core/tensor.h"

namespace shohin {

/// `logits` is [batch, classes, ...]. `labels` holds class numbers, and has that shape without the classes.
/// A label that is none of them makes the loss NaN.
/// `smoothing` is the share of each label that is spread evenly over all classes.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels, float smoothing = 0);

// For these, both tensors have one shape.

/// `targets` are probabilities.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets);
Tensor l1_loss(const Tensor& outputs, const Tensor& targets);
Tensor l2_loss(const Tensor& outputs, const Tensor& targets);

}  // namespace shohin
