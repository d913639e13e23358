// Activations and arithmetic. Operands of two shapes broadcast as in NumPy.
#pragma once

#include "shohin/core/parameter.h"

namespace shohin {

Tensor relu(const Tensor&);
Tensor relu6(const Tensor&);
Tensor silu(const Tensor&);
Tensor sigmoid(const Tensor&);
/// log(1 + exp(x)), without overflow.
Tensor softplus(const Tensor&);
Tensor exp(const Tensor&);
Tensor log(const Tensor&);
Tensor sqrt(const Tensor&);
Tensor abs(const Tensor&);
Tensor tanh(const Tensor&);
Tensor erf(const Tensor&);

Tensor operator+(const Tensor&, const Tensor&);
Tensor operator-(const Tensor&, const Tensor&);
Tensor operator*(const Tensor&, const Tensor&);
Tensor operator/(const Tensor&, const Tensor&);
/// 1 where the two are equal and 0 elsewhere. Its gradient is zero.
Tensor equal(const Tensor&, const Tensor&);
/// Where the two are equal, the first gets the gradient.
Tensor maximum(const Tensor&, const Tensor&);
Tensor minimum(const Tensor&, const Tensor&);

inline Tensor operator+(const Tensor& a, float b) { return a + scalar(b); }
inline Tensor operator-(const Tensor& a, float b) { return a - scalar(b); }
inline Tensor operator*(const Tensor& a, float b) { return a * scalar(b); }
inline Tensor operator/(const Tensor& a, float b) { return a / scalar(b); }
inline Tensor operator+(float a, const Tensor& b) { return scalar(a) + b; }
inline Tensor operator-(float a, const Tensor& b) { return scalar(a) - b; }
inline Tensor operator*(float a, const Tensor& b) { return scalar(a) * b; }
inline Tensor operator/(float a, const Tensor& b) { return scalar(a) / b; }
inline Tensor operator-(const Tensor& x) { return x * -1.0F; }

/// Whether it is a ReLU or a concatenation of some, and so has many zeros.
bool is_rectified(const Tensor&);

}  // namespace shohin
