#include "shohin/kernels/reference/tensors.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shohin::kernels::reference {
namespace {

Array reduce(const Array& x, const Indices& axes, double start, const std::function<double(double, double)>& combine) {
  Indices shape = x.shape;
  for (const Index axis : axes) shape[axis] = 1;
  Array result(shape, start);
  for_each_position(x.shape, [&](const Indices& at) { result[at] = combine(result[at], x[at]); });
  return result;
}

}  // namespace

Array map(Array x, const std::function<double(double)>& f) {
  for (double& value : x.values) value = f(value);
  return x;
}

Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& f) {
  Indices shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const Indices& sizes : {a.shape, b.shape}) {
    std::transform(sizes.rbegin(), sizes.rend(), shape.rbegin(), shape.rbegin(),
                   [](Index i, Index j) { return std::max(i, j); });
  }
  return generate(shape, [&](const Indices& at) { return f(a[at], b[at]); });
}

Array sum(const Array& x, const Indices& axes) { return reduce(x, axes, 0, std::plus<>()); }

Array mean(const Array& x, const Indices& axes) {
  return zip(sum(x, axes), sum(Array(x.shape, 1), axes), std::divides<>());
}

Array max(const Array& x, const Indices& axes) {
  return reduce(x, axes, -std::numeric_limits<double>::infinity(), [](double a, double b) { return std::max(a, b); });
}

Array softmax(const Array& x, Index axis) {
  const Array powers = map(x, [](double v) { return std::exp(v); });
  return zip(powers, sum(powers, {axis}), std::divides<>());
}

Array take(const Array& x, Index axis, Index first, Index step, Index count) {
  Indices shape = x.shape;
  shape[axis] = count;
  return generate(shape, [&](Indices at) {
    at[axis] = first + at[axis] * step;
    return at[axis] >= 0 && at[axis] < x.shape[axis] ? x[at] : 0;
  });
}

Array concat(const Array& a, const Array& b, Index axis) {
  const Index total = a.shape[axis] + b.shape[axis];
  return zip(take(a, axis, 0, 1, total), take(b, axis, -a.shape[axis], 1, total), std::plus<>());
}

Array reshape(Array x, Indices shape) {
  x.shape = std::move(shape);
  return x;
}

Array extend(const Array& x, Index axis, Index before, Index after, bool mirror) {
  const Index last = x.shape[axis] - 1;
  Indices shape = x.shape;
  shape[axis] += before + after;
  return generate(shape, [&](Indices at) {
    const Index i = at[axis] - before;
    at[axis] = mirror ? last - std::abs(last - std::abs(i)) : std::clamp<Index>(i, 0, last);
    return x[at];
  });
}

Array transpose(const Array& x, const Indices& order) {
  Indices shape;
  for (const Index axis : order) shape.push_back(x.shape[axis]);
  return generate(shape, [&](const Indices& at) {
    Indices from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) from[order[i]] = at[i];
    return x[from];
  });
}

Array matmul(const Array& a, const Array& b) {
  const Index depth = a.shape[1];
  return generate({a.shape[0], b.shape[1]}, [&](const Indices& at) {
    double total = 0;
    for (Index k = 0; k < depth; ++k) total += a.values[at[0] * depth + k] * b.values[k * b.shape[1] + at[1]];
    return total;
  });
}

Array per_channel(Array vector, const Array& x) {
  vector.shape.assign(x.shape.size(), 1);
  vector.shape[1] = x.shape[1];
  return vector;
}

Array batch_norm(const Array& x, const Array& gamma, const Array& beta, const Array& mean, const Array& variance,
                 double epsilon) {
  return generate(x.shape, [&](const Indices& at) {
    const Index c = at[1];
    return (x[at] - mean.values[c]) / std::sqrt(variance.values[c] + epsilon) * gamma.values[c] + beta.values[c];
  });
}

Array batch_norm(const Array& x, const Array& gamma, const Array& beta, double epsilon) {
  Indices axes(x.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  axes.erase(axes.begin() + 1);
  const Array centre = mean(x, axes);
  const Array variance = mean(zip(x, centre, [](double v, double m) { return (v - m) * (v - m); }), axes);
  return batch_norm(x, gamma, beta, centre, variance, epsilon);
}

double on_grid(double x, double step, int zero) {
  return std::clamp<double>(std::nearbyint(x / step), -zero, 255 - zero) * step;
}

}  // namespace shohin::kernels::reference
