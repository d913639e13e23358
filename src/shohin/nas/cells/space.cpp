#include "shohin/nas/cells/space.h"

#include <algorithm>
#include <cmath>

namespace shohin {
namespace {

using Depths = std::array<Index, 3>;

constexpr Index kGrain = 4;

Index cells_apart(const Depths& a, const Depths& b) {
  return std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]);
}

Index imbalance(const Depths& d) { return std::ranges::max(d) - std::ranges::min(d); }

std::vector<Depths> spaced_triples(const GridRule& rule, Index sum) {
  std::vector<Depths> all;
  for (Index k = rule.least_depth; k <= sum; ++k) {
    for (Index l = rule.least_depth; sum - k - l >= rule.least_depth; ++l) {
      if (const Depths d{k, l, sum - k - l}; imbalance(d) <= rule.balance) all.push_back(d);
    }
  }
  if (all.empty()) return {};
  const Index start = std::ranges::min_element(all, {}, imbalance) - all.begin();
  std::vector<Depths> kept{all[start]};
  for (const Index step : {-1, 1}) {
    for (Index i = start + step, last = start; i >= 0 && i < std::ssize(all); i += step) {
      if (cells_apart(all[i], all[last]) >= rule.distance) kept.push_back(all[last = i]);
    }
  }
  std::ranges::sort(kept);
  return kept;
}

/// With no change that rounding would undo.
Index stretched(Index width, double factor) {
  const Index steps = std::lround(static_cast<double>(width) * (factor - 1) / kGrain);
  return width + kGrain * (steps != 0 ? steps : factor > 1 ? 1 : -1);
}

void mutate(Composition& c, Random& random) {
  const Index block = random.integer(0, 2);
  const double factor = std::pow(random.uniform(1.1F, 1.8F), random.coin() ? 1 : -1);
  switch (random.integer(0, 3)) {
    case 0: c.widths[block] = stretched(c.widths[block], factor); break;
    case 1:
      for (Index& width : c.widths) width = stretched(width, factor);
      break;
    case 2: --c.depths[random.integer(0, 2)], ++c.depths[block]; break;
    default: c.depths[block] += factor > 1 ? 1 : -1;
  }
}

}  // namespace

std::vector<Composition> grid(const GridRule& rule, const std::function<Index(const Composition&)>& params_of) {
  std::vector<Composition> all;
  for (const Index sum : rule.depths) {
    for (const Depths& depths : spaced_triples(rule, sum)) {
      if (params_of(Composition::doubling(std::ranges::max(rule.channels), depths)) >= rule.size_limit) continue;
      for (const Index channels : rule.channels) all.push_back(Composition::doubling(channels, depths));
    }
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

std::vector<Composition> paper_grid() {
  constexpr Depths kTriples[] = {{3, 9, 6}, {4, 6, 8}, {4, 8, 6}, {4, 10, 4}, {5, 7, 6}, {5, 9, 4},
                                 {6, 4, 8}, {6, 6, 6}, {6, 8, 4}, {7, 3, 8},  {7, 5, 6}, {7, 7, 4},
                                 {8, 2, 8}, {8, 4, 6}, {8, 6, 4}, {8, 8, 2},  {9, 3, 6}, {9, 5, 4}};
  std::vector<Composition> all;
  for (const Index channels : GridRule().channels) {
    for (const Depths& depths : kTriples) all.push_back(Composition::doubling(channels, depths));
  }
  return all;
}

Composition CellSpace::nearest(Composition c) const {
  if (!members_.empty()) {
    return std::ranges::min(members_, {}, [&](const Composition& member) {
      auto distance = static_cast<double>(cells_apart(member.depths, c.depths));
      for (int i = 0; i < 3; ++i)
        distance += std::abs(
            std::log2(static_cast<double>(std::max<Index>(1, c.widths[i])) / static_cast<double>(member.widths[i])));
      return distance;
    });
  }
  for (int i = 0; i < 3; ++i) {
    c.widths[i] = std::min(std::max(kGrain, (c.widths[i] + kGrain / 2) / kGrain * kGrain), channels_ << i);
    c.depths[i] = std::clamp<Index>(c.depths[i], 0, Composition::kMostCells);
  }
  while (cells_apart(c.depths, {}) > depth_) --*std::ranges::max_element(c.depths);
  return c;
}

Composition CellSpace::draw(Random& random) const {
  if (!members_.empty()) return members_[random.integer(0, std::ssize(members_) - 1)];
  const double channels = kGrain * std::pow(static_cast<double>(channels_) / kGrain, random.uniform());
  Composition c{};
  for (int i = 0; i < 3; ++i) c.widths[i] = std::lround(channels * std::exp2(i + random.uniform(-0.5F, 0.5F)));
  for (Index cells = std::lround(std::pow(depth_ + 1, std::pow(random.uniform(), 1.5))) - 1; cells > 0; --cells)
    ++c.depths[random.integer(0, 2)];
  return nearest(c);
}

Composition CellSpace::breed(const Composition& a, const Composition& b, Random& random) const {
  Composition child = a;
  for (int i = 0; i < 3; ++i) {
    if (random.integer(0, 2) == 0) child.widths[i] = b.widths[i], child.depths[i] = b.depths[i];
  }
  for (Index changes = random.integer(1, 3); changes > 0; --changes) mutate(child, random);
  return nearest(child);
}

}  // namespace shohin
