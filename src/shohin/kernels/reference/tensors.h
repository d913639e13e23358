// Reference kernels on tensors of any rank.
#pragma once

#include "shohin/kernels/reference/array.h"

namespace shohin::kernels::reference {

Array map(Array x, const std::function<double(double)>&);
/// Broadcasts.
Array zip(const Array& a, const Array& b, const std::function<double(double, double)>&);

// These keep the axes that they reduce, with a size of 1.
Array sum(const Array& x, const Indices& axes);
Array mean(const Array& x, const Indices& axes);
Array max(const Array& x, const Indices& axes);

Array softmax(const Array& x, Index axis);

/// Position i of the result's axis is position first + i * step of the input's, or zero if there is none.
/// That covers both slicing and padding.
Array take(const Array& x, Index axis, Index first, Index step, Index count);
Array concat(const Array& a, const Array& b, Index axis);
Array reshape(Array x, Indices shape);

/// Pads with elements of `x`: its mirror image, or else its first and last.
Array extend(const Array& x, Index axis, Index before, Index after, bool mirror);

Array transpose(const Array& x, const Indices& order = {1, 0});
Array matmul(const Array& a, const Array& b);

/// A vector, shaped to broadcast along the second axis of `x`.
Array per_channel(Array vector, const Array& x);
Array batch_norm(const Array& x, const Array& gamma, const Array& beta, const Array& mean, const Array& variance,
                 double epsilon);
/// With the batch's own mean and biased variance.
Array batch_norm(const Array& x, const Array& gamma, const Array& beta, double epsilon);

/// The nearest of the 256 values (byte - zero) * step. Ties go to an even number of steps.
double on_grid(double x, double step, int zero);

}  // namespace shohin::kernels::reference
