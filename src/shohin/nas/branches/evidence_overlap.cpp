#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "shohin/nas/branches/affinity.h"

namespace shohin {
namespace {

constexpr Index kCells = 8;  // Along a side.

using Parts = std::vector<double>;  // A value for each channel of each cell of a coarse grid.

Parts parts_of(const Image& image) {
  constexpr Index kSamples = 4;  // Along a cell's side.
  const auto [width, height] = image.size;
  Parts parts(kCells * kCells * image.channels);
  for (Index y = 0; y < kCells * kSamples; ++y) {
    for (Index x = 0; x < kCells * kSamples; ++x) {
      const Index pixel = y * height / (kCells * kSamples) * width + x * width / (kCells * kSamples);
      for (Index c = 0; c < image.channels; ++c)
        parts[(y / kSamples * kCells + x / kSamples) * image.channels + c] += image.pixels[pixel * image.channels + c];
    }
  }
  return parts;
}

/// The share of each part's variance that the groups explain, beyond what chance would.
Parts explained_shares(const std::map<float, std::vector<const Parts*>>& groups, std::size_t parts) {
  Parts shares(parts);
  for (std::size_t p = 0; p < parts; ++p) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double between = 0;
    for (const auto& [label, members] : groups) {
      double own = 0;
      for (const Parts* member : members) own += (*member)[p], squares += (*member)[p] * (*member)[p];
      between += own * own / static_cast<double>(members.size());
      sum += own;
      count += static_cast<double>(members.size());
    }
    const double total = squares - sum * sum / count;
    // Chance explains a chi-squared number of images' worth. This is two deviations above its mean.
    const double freedom = static_cast<double>(groups.size()) - 1;
    const double chance = (freedom + 2 * std::sqrt(2 * freedom)) / count;
    if (total > 0) shares[p] = std::max(0.0, (between - sum * sum / count) / total - chance);
  }
  return shares;
}

/// Where a task's evidence lies. It adds up to 1.
Parts evidence_for(const Task& task, const std::vector<float>& labels, const std::vector<Parts>& images,
                   Spread spread) {
  std::map<float, std::vector<const Parts*>> groups;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!is_known(labels[i])) continue;
    const float band = std::clamp(std::floor((labels[i] - spread.mean) / spread.std), -2.0F, 1.0F);
    groups[task.has_classes() ? labels[i] : band].push_back(&images[i]);
  }
  Parts evidence = explained_shares(groups, images[0].size());
  const double total = std::accumulate(evidence.begin(), evidence.end(), 0.0);
  for (double& share : evidence) share = total > 0 ? share / total : 1 / static_cast<double>(evidence.size());
  return evidence;
}

/// Bhattacharyya's coefficient, once the parts are pooled into the bins that `bin_of` gives.
template <class BinOf>
double overlap(const Parts& a, const Parts& b, BinOf bin_of) {
  std::map<std::size_t, std::pair<double, double>> bins;
  for (std::size_t p = 0; p < a.size(); ++p) {
    bins[bin_of(p)].first += a[p];
    bins[bin_of(p)].second += b[p];
  }
  double total = 0;
  for (const auto& [bin, shares] : bins) total += std::sqrt(shares.first * shares.second);
  return total;
}

}  // namespace

EvidenceOverlaps evidence_overlaps(const std::vector<Task>& tasks, const ImageCache& train) {
  constexpr Index kEnoughImages = 4096;
  const Index count = std::min(train.size(), kEnoughImages);
  std::vector<Parts> images;
  for (Index i = 0; i < count; ++i) images.push_back(parts_of(train.image(i * train.size() / count)));

  std::vector<Parts> evidence;
  EvidenceOverlaps overlaps{TaskPairs(tasks.size()), TaskPairs(tasks.size())};
  const std::size_t channels = images[0].size() / (kCells * kCells);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    std::vector<float> labels;
    for (Index i = 0; i < count && !tasks[task].is_dense(); ++i)
      labels.push_back(train.labels(i * train.size() / count, task)[0]);
    const Parts own = evidence_for(tasks[task], labels, images, train.spread(task));
    for (const Parts& theirs : evidence) {
      overlaps.places[task].push_back(overlap(own, theirs, [=](std::size_t part) { return part / channels; }));
      overlaps.colours[task].push_back(overlap(own, theirs, [=](std::size_t part) { return part % channels; }));
    }
    evidence.push_back(own);
  }
  return overlaps;
}

}  // namespace shohin
