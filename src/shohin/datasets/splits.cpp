#include "shohin/datasets/splits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "shohin/core/random.h"
#include "shohin/datasets/for_each_sample.h"

namespace shohin {
namespace {

using Key = std::uint64_t;

struct Shares {
  double test, val;

  /// `position` is in [0, 1].
  Split at(double position) const { return position < test ? kTest : position > 1 - val ? kVal : kTrain; }
  Split of(Key key) const { return at(static_cast<double>(key) * 0x1p-64); }
  bool cuts(Split split) const { return split == kTest ? test > 0 : val > 0; }
};

/// Samples that must stay together.
struct Family {
  static constexpr Index kMixed = -1;

  std::vector<Index> members;
  Key key = ~Key{0};  // The least of theirs.
  Index stratum = 0;
};

/// Joins samples that have the same contents, source or group. Returns the families, and sets each sample's key.
std::vector<Family> families_of(const Samples& samples, std::vector<Key>& keys) {
  std::vector<Index> heads(samples.size());
  std::iota(heads.begin(), heads.end(), 0);
  const auto head_of = [&](Index i) {
    while (heads[i] != i) i = heads[i] = heads[heads[i]];
    return i;
  };
  std::vector<std::pair<Key, Index>> ties;
  for (Index i = 0; i < std::ssize(samples); ++i) {
    ties.emplace_back(keys[i], i);
    if (const auto source = source_name(samples[i]); !source.empty()) ties.emplace_back(keys[i] = digest(source), i);
    if (!samples[i].group.empty()) ties.emplace_back(keys[i] = digest("group " + samples[i].group), i);
  }
  std::ranges::sort(ties);
  for (std::size_t t = 1; t < ties.size(); ++t) {
    if (ties[t].first == ties[t - 1].first) heads[head_of(ties[t].second)] = head_of(ties[t - 1].second);
  }

  std::vector<Family> families(samples.size());
  for (Index i = 0; i < std::ssize(samples); ++i) {
    Family& family = families[head_of(i)];
    const bool agrees = family.members.empty() || family.stratum == samples[i].stratum;
    family.stratum = agrees ? samples[i].stratum : Family::kMixed;
    family.key = std::min(family.key, keys[i]);
    family.members.push_back(i);
  }
  std::erase_if(families, [](const Family& family) { return family.members.empty(); });
  return families;
}

std::map<Key, Split> pins_for_exact_shares(const std::vector<Family>& families, const std::vector<Key>& keys,
                                           Shares shares) {
  std::map<Index, std::vector<const Family*>> strata;
  for (const Family& family : families) strata[family.stratum].push_back(&family);
  std::map<Key, Split> pins;
  for (double small_strata = 0; auto& [stratum, sorted] : strata) {
    std::ranges::sort(sorted, {}, &Family::key);
    double total = 0;
    for (const Family* family : sorted) total += static_cast<double>(family->members.size());
    // Small strata take turns to round up. If all rounded alike, many classes of four images would leave val empty.
    constexpr double kSmall = 10;
    const double within = total < kSmall ? std::fmod(0.5 + std::numbers::phi * small_strata++, 1) : 0.5;
    std::vector<Split> splits;
    for (double before = 0; const Family* family : sorted) {
      const auto size = static_cast<double>(family->members.size());
      splits.push_back(shares.at((before + size * within) / total));
      before += size;
    }
    if (std::ranges::count(splits, kTrain) == 0) splits[splits.size() / 2] = kTrain;
    for (std::size_t f = 0; f < sorted.size(); ++f) {
      for (const Index i : sorted[f]->members) {
        // The first is always pinned, so that the cut is known again.
        if (pins.empty() || splits[f] != shares.of(keys[i])) pins[keys[i]] = splits[f];
      }
    }
  }
  return pins;
}

}  // namespace

void cut_missing_splits(Dataset& dataset, bool keep_pins, int threads) {
  dataset.has_own_val = !dataset.splits[kVal].empty();
  const Shares shares{dataset.is_split ? 0 : kTestFraction, dataset.has_own_val ? 0 : dataset.cut.val_fraction};
  if (shares.val < 0 || shares.val + shares.test >= 1)
    throw InputError("a validation fraction of {} leaves nothing to train on", shares.val);
  if (shares.val + shares.test == 0 || dataset.splits[kTrain].empty()) return;

  Samples samples = std::exchange(dataset.splits[kTrain], {});
  std::vector<Key> keys(samples.size());
  dataset.problems.append(problems_of_each(std::ssize(samples), threads,
                                           [&](Index i, Problems&) { keys[i] = content_digest(samples[i]); }));
  const std::vector<Family> families = families_of(samples, keys);
  std::map<Key, Split>& pins = dataset.cut.pins;
  dataset.was_cut_before = std::ranges::any_of(keys, [&](Key key) { return pins.contains(key); });
  if (!pins.empty() && !dataset.was_cut_before) {
    dataset.problems.note({},
                          "these are not the files that the model learnt from. If they are resized or newly saved "
                          "copies, val and test now hold images that it has seen, and the scores will flatter it");
  }
  if (pins.empty() || (!keep_pins && !dataset.was_cut_before)) pins = pins_for_exact_shares(families, keys, shares);

  std::vector<Split> splits(samples.size());
  for (const Family& family : families) {
    // A new sample may join two old families. What has been trained on must then stay out of the other splits.
    Split split = kTest;
    for (const Index i : family.members) {
      const auto pin = pins.find(keys[i]);
      split = std::min(split, pin == pins.end() ? shares.of(keys[i]) : pin->second);
    }
    for (const Index i : family.members) splits[i] = shares.cuts(split) ? split : kTrain;
  }
  for (const Split split : {kTrain, kVal, kTest})
    dataset.splits[split].reserve(dataset.splits[split].size() + std::ranges::count(splits, split));
  for (std::size_t i = 0; i < samples.size(); ++i) dataset.splits[splits[i]].push_back(std::move(samples[i]));
  for (const Split split : {kVal, kTest}) {
    if (!shares.cuts(split) || !dataset.splits[split].empty()) continue;
    dataset.problems.note({}, "{} is empty: {} separate image(s) or group(s) are too few to cut it from",
                          kSplitNames.at(split), families.size());
  }
}

std::vector<Index> spread_over_strata(const Samples& samples, Index count) {
  std::map<Index, std::vector<Index>> strata;
  for (Index i = 0; i < std::ssize(samples); ++i) strata[samples[i].stratum].push_back(i);
  // Each stratum is spread evenly over [0, 1) in a fixed random order, and the lowest positions stay.
  std::vector<std::pair<double, Index>> positions;
  Random random(0, "limit");
  for (auto& [stratum, members] : strata) {
    random.shuffle(members);
    for (double rank = 0; const Index i : members)
      positions.emplace_back(rank++ / static_cast<double>(members.size()), i);
  }
  std::ranges::sort(positions);
  std::vector<Index> chosen;
  for (Index i = 0; i < std::min(count, std::ssize(samples)); ++i) chosen.push_back(positions[i].second);
  return chosen;
}

void keep_only(Samples& samples, Index count) {
  if (count >= std::ssize(samples)) return;
  Samples kept;
  for (const Index i : spread_over_strata(samples, count)) kept.push_back(std::move(samples[i]));
  samples = std::move(kept);
}

}  // namespace shohin
