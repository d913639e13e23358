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

// For partly labelled data. `known` has the shape of the labels, and is 1 where there is one and 0 elsewhere. Each loss
// is the mean over those, and 0 if there are none. The other labels must be finite.

/// `labels` has the shape of `logits`, with 1 for the classes.
Tensor masked_cross_entropy(const Tensor& logits, const Tensor& labels, const Tensor& known, float smoothing = 0);
Tensor masked_l1_loss(const Tensor& outputs, const Tensor& targets, const Tensor& known);

}  // namespace shohin
