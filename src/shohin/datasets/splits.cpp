#include "shohin/datasets/splits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/core/random.h"
#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/image_file.h"

namespace shohin {
namespace {

std::map<Index, std::vector<Index>> by_class(const Samples& samples) {
  std::map<Index, std::vector<Index>> classes;
  for (Index i = 0; i < std::ssize(samples); ++i) classes[static_cast<Index>(samples[i].labels[0])].push_back(i);
  return classes;
}

}  // namespace

void cut_missing_splits(Dataset& dataset, int threads) {
  const double test = dataset.is_split ? 0 : kTestFraction;
  dataset.has_own_val = !dataset.splits[kVal].empty();
  const double val = dataset.has_own_val ? 0 : dataset.cut.val_fraction;
  if (val < 0 || val + test >= 1) throw InputError("a validation fraction of {} leaves nothing to train on", val);
  if (val + test == 0) return;

  Samples samples = std::exchange(dataset.splits[kTrain], {});
  std::vector<std::uint64_t> digests(samples.size());
  for_each_sample(std::ssize(samples), threads, [&](Index i) {
    digests[i] = samples[i].file.empty() ? digest(samples[i].image.pixels)
                                         : digest(read_file(samples[i].file, kLargestImageFile));
  });

  // Test comes first, so that it is the same whatever the validation fraction.
  std::unordered_map<std::uint64_t, Split> places;
  for (auto& [label, members] : by_class(samples)) {
    std::ranges::sort(members, {}, [&](Index i) { return digests[i]; });
    const auto share = [size = std::ssize(members)](double fraction) {
      return std::min<Index>(size - 1, std::lround(fraction * static_cast<double>(size)));
    };
    for (Index rank = 0; const Index i : members) {
      places.emplace(digests[i], rank < share(test) ? kTest : rank < share(test + val) ? kVal : kTrain);
      ++rank;
    }
  }
  for (std::size_t i = 0; i < samples.size(); ++i)
    dataset.splits[places.at(digests[i])].push_back(std::move(samples[i]));
}

void keep_only(Samples& samples, Index count) {
  if (count >= std::ssize(samples)) return;
  // Each class is spread evenly over [0, 1) in a fixed random order, and the lowest positions stay.
  std::vector<std::pair<double, Index>> positions;
  Random random(0, "limit");
  for (auto& [label, members] : by_class(samples)) {
    random.shuffle(members);
    for (double rank = 0; const Index i : members)
      positions.emplace_back(rank++ / static_cast<double>(members.size()), i);
  }
  std::ranges::sort(positions);
  Samples kept;
  for (Index i = 0; i < count; ++i) kept.push_back(std::move(samples[positions[i].second]));
  samples = std::move(kept);
}

}  // namespace shohin
