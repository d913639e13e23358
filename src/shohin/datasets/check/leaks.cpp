#include "shohin/datasets/check/leaks.h"

#include <algorithm>
#include <bit>
#include <map>

#include "shohin/core/random.h"
#include "shohin/model/preprocessing.h"

namespace shohin {
namespace {

constexpr Index kSide = Sighting::kSide;

/// A key and a sighting's position. Sorted, they bring equal keys together, the earliest split first.
using Keyed = std::vector<std::pair<std::uint64_t, Index>>;

Index mirrored(Index pixel) { return pixel + kSide - 1 - 2 * (pixel % kSide); }

bool look_alike(const Sighting& a, const Sighting& b) {
  constexpr int kNoise = 4;  // In grey levels: what compressing and resizing leave of an error at this size.
  for (const bool mirror : {false, true}) {
    Index pixel = 0;
    while (pixel < kSide * kSide &&
           std::abs(a.thumbnail[pixel] - b.thumbnail[mirror ? mirrored(pixel) : pixel]) <= kNoise)
      ++pixel;
    if (pixel == kSide * kSide) return true;
  }
  return false;
}

/// An image and its mirror image have the same.
std::array<std::uint64_t, Sighting::kLooks> looks_of(std::span<const std::uint8_t> thumbnail) {
  constexpr int kMargin = 4;  // Or noise would decide between two pixels of a plain background.
  static const auto pixels = [] {
    Random random(0, "leaks");
    std::array<Index, Sighting::kLooks * 64 * 2> drawn{};
    for (Index& pixel : drawn) pixel = random.integer(0, kSide * kSide - 1);
    return drawn;
  }();
  const auto both_sides = [&](std::size_t i) { return thumbnail[pixels[i]] + thumbnail[mirrored(pixels[i])]; };
  std::array<std::uint64_t, Sighting::kLooks> looks{};
  for (std::size_t bit = 0; 2 * bit < pixels.size(); ++bit)
    looks[bit / 64] = 2 * looks[bit / 64] + (both_sides(2 * bit) > both_sides(2 * bit + 1) + kMargin);
  return looks;
}

class LeakFinder {
 public:
  LeakFinder(std::span<const Sighting> sightings, Problems& problems) : sightings_(sightings), problems_(problems) {}

  /// Calls `visit` with the first and each other of the samples that have the same key, if they have one.
  template <class Key, class Visit>
  void for_equal(Key key_of, Visit visit) const {
    const Keyed keyed = sorted_by(key_of);
    for (std::size_t first = 0, i = 1; i < keyed.size(); ++i) {
      if (keyed[i].first != keyed[first].first) first = i;
      if (first != i) visit(keyed[first].second, keyed[i].second);
    }
  }

  template <class Key>
  void match_equal(Key key_of, std::string_view how) {
    for_equal(key_of, [&](Index first, Index other) { match(first, other, how); });
  }

  /// Sorts by each of the looks, and compares neighbours. Noise parts two copies in some orders, but seldom in all.
  void match_looks() {
    constexpr std::size_t kNeighbours = 8;
    constexpr int kMostBitsApart = 6;
    for (std::size_t order = 0; order < Sighting::kLooks; ++order) {
      const Keyed keyed =
          sorted_by([&](const Sighting& s) { return s.looks ? std::optional((*s.looks)[order]) : std::nullopt; });
      for (std::size_t i = 0; i < keyed.size(); ++i) {
        for (std::size_t j = i + 1; j < std::min(i + 1 + kNeighbours, keyed.size()); ++j) {
          if (std::popcount(keyed[i].first ^ keyed[j].first) > kMostBitsApart) continue;
          const auto [first, other] = std::minmax(keyed[i].second, keyed[j].second);
          if (look_alike(sightings_[first], sightings_[other])) match(first, other, "looks the same as");
        }
      }
    }
  }

  void note_twins() {
    std::vector<bool> has_twin(sightings_.size());
    for_equal([](const Sighting& s) { return s.digest; },
              [&](Index first, Index other) {
                has_twin[first] = has_twin[other] = true;
                const auto agree = [](float a, float b) { return a == b || !is_known(a) || !is_known(b); };
                if (!std::ranges::equal(sightings_[first].sample->labels, sightings_[other].sample->labels, agree))
                  problems_.note({name_of(other)}, "it is identical to {}, but labelled differently", name_of(first));
              });
    if (const Index twins = std::ranges::count(has_twin, true)) {
      problems_.note({name_of(std::ranges::find(has_twin, true) - has_twin.begin())},
                     "{} images have an identical twin, such as this", twins);
    }
  }

  void note_leaks() {
    for (const auto& [leaked, match] : matches_) {
      problems_.note({name_of(leaked)}, "leak: it is in {}, and {} {} in {}", kSplitNames.at(sightings_[leaked].split),
                     match.how, name_of(match.first), kSplitNames.at(sightings_[match.first].split));
    }
  }

 private:
  struct Match {
    Index first;
    std::string_view how;
  };

  template <class Key>
  Keyed sorted_by(Key key_of) const {
    Keyed keyed;
    for (Index i = 0; i < std::ssize(sightings_); ++i) {
      if (const std::optional<std::uint64_t> key = key_of(sightings_[i])) keyed.emplace_back(*key, i);
    }
    std::ranges::sort(keyed);
    return keyed;
  }

  void match(Index first, Index other, std::string_view how) {
    if (sightings_[first].split != sightings_[other].split) matches_.try_emplace(other, Match{first, how});
  }

  std::string name_of(Index i) const {
    const std::string& file = sightings_[i].sample->file;
    return file.empty() ? fmt::format("image {}", i + 1) : file;
  }

  std::span<const Sighting> sightings_;
  Problems& problems_;
  std::map<Index, Match> matches_;
};

std::optional<std::uint64_t> key_of(std::string_view name) {
  return name.empty() ? std::nullopt : std::optional(digest(name));
}

}  // namespace

void Sighting::look_at(const Image& image) {
  digest = shohin::digest(image.pixels) + image.size.width;
  Preprocessing{{kSide, kSide}, 1}.fit(image, thumbnail);
  constexpr int kLeastContrast = 32;
  const auto [darkest, brightest] = std::ranges::minmax(thumbnail);
  if (brightest - darkest >= kLeastContrast) looks = looks_of(thumbnail);
}

void note_twins_and_leaks(std::span<const Sighting> sightings, Problems& problems) {
  LeakFinder finder(sightings, problems);
  finder.match_equal([](const Sighting& s) { return s.digest; }, "is identical to");
  finder.match_equal([](const Sighting& s) { return key_of(source_name(*s.sample)); },
                     "is a copy of the same photo as");
  finder.match_equal([](const Sighting& s) { return key_of(s.sample->group); }, "is of the same group as");
  finder.match_looks();
  finder.note_leaks();
  finder.note_twins();
}

}  // namespace shohin
