// The reference kernels' tensor: row-major doubles. They are written to be obviously right, and share no code
// with the fast kernels that tests compare them with.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace shohin::kernels::reference {

using Index = std::int64_t;
using Indices = std::vector<Index>;

struct Array {
  Indices shape;
  std::vector<double> values;

  explicit Array(Indices sizes, double fill = 0)
      : shape(std::move(sizes)),
        values(std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>()), fill) {}

  /// Broadcasts: `at` may have more axes, and any position on an axis of size 1.
  Index offset(const Indices& at) const {
    Index offset = 0;
    auto position = at.end() - std::ssize(shape);
    for (const Index size : shape) offset = offset * size + *position++ % size;
    return offset;
  }
  double& operator[](const Indices& at) { return values[offset(at)]; }
  double operator[](const Indices& at) const { return values[offset(at)]; }

  Index offset(Index n, Index c, Index y, Index x) const { return ((n * shape[1] + c) * shape[2] + y) * shape[3] + x; }
};

/// Calls `visit` with every position, in row-major order.
template <class Visit>
void for_each_position(const Indices& shape, Visit visit) {
  Indices at(shape.size());
  while (true) {
    visit(at);
    std::size_t axis = shape.size();
    for (; axis > 0 && ++at[axis - 1] == shape[axis - 1]; --axis) at[axis - 1] = 0;
    if (axis == 0) return;
  }
}

template <class Element>
Array generate(const Indices& shape, Element element) {
  Array result(shape);
  auto next = result.values.begin();
  for_each_position(shape, [&](const Indices& at) { *next++ = element(at); });
  return result;
}

}  // namespace shohin::kernels::reference
