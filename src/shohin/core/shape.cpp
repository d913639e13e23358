#include "shohin/core/shape.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "shohin/core/error.h"

namespace shohin {

Index elements(std::span<const Index> shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

void check_shape(const Shape& shape, std::string_view what) {
  if (std::ssize(shape) > kMaxRank)
    throw InputError("{}: a tensor has at most {} axes, not {}", what, kMaxRank, shape.size());
  Index count = 1;
  for (const Index size : shape) {
    if (size < 1) throw InputError("{}: the shape {} is empty", what, to_string(shape));
    if (size > kMaxElements / count) {
      throw InputError("{}: the shape {} has more than {} elements; use a smaller batch or size", what,
                       to_string(shape), kMaxElements);
    }
    count *= size;
  }
}

Layout::Layout(const Shape& shape, Index device_lanes) {
  if (shape.size() >= 2) {
    batch = shape[0];
    channels = shape[1];
  }
  pixels = elements(shape) / (batch * channels);
  lanes = std::gcd(batch, device_lanes);
}

}  // namespace shohin
