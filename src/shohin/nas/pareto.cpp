#include "shohin/nas/pareto.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace shohin {
namespace {

bool dominates(const Objectives& a, const Objectives& b) {
  return a != b && std::ranges::equal(a, b, std::less_equal());
}

/// In the first `axes` objectives, slab by slab along the last of those.
double volume(std::vector<const Objectives*> points, const Objectives& reference, std::size_t axes) {
  const std::size_t last = axes - 1;
  const auto height = [last](const Objectives* point) { return (*point)[last]; };
  if (last == 0) return reference[0] - height(std::ranges::min(points, {}, height));
  std::ranges::sort(points, {}, height);
  double total = 0;
  for (auto next = points.begin(); next != points.end();) {
    const double floor = height(*next++);
    const double thickness = (next == points.end() ? reference[last] : height(*next)) - floor;
    if (thickness > 0) total += thickness * volume({points.begin(), next}, reference, last);
  }
  return total;
}

}  // namespace

std::vector<std::size_t> pareto_front(std::span<const Objectives> points) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  // In this order, a point can be dominated only by one before it, and then by one on the front.
  std::ranges::sort(order, {}, [&](std::size_t i) -> const Objectives& { return points[i]; });
  std::vector<std::size_t> front;
  for (const std::size_t i : order) {
    if (std::ranges::none_of(front, [&](std::size_t j) { return dominates(points[j], points[i]); })) front.push_back(i);
  }
  std::ranges::sort(front);
  return front;
}

Objectives reference_beyond(std::span<const Objectives> points) {
  Objectives reference(points[0].size());
  for (std::size_t axis = 0; axis < reference.size(); ++axis) {
    const auto [best, worst] = std::ranges::minmax(points, {}, [&](const Objectives& point) { return point[axis]; });
    reference[axis] = worst[axis] + 0.1 * (worst[axis] - best[axis]) + 1e-9;
  }
  return reference;
}

double hypervolume(std::vector<Objectives> points, const Objectives& reference) {
  std::erase_if(points, [&](const Objectives& point) { return !std::ranges::equal(point, reference, std::less()); });
  std::vector<const Objectives*> front;
  for (const std::size_t i : pareto_front(points)) front.push_back(&points[i]);
  return front.empty() ? 0 : volume(std::move(front), reference, reference.size());
}

}  // namespace shohin
