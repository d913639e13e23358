#include "shohin/devices/cuda/dependencies.h"

#include <algorithm>

namespace shohin::cuda {

std::map<std::uintptr_t, Dependencies::Use>::iterator Dependencies::split_at(std::uintptr_t address) {
  return uses_.try_emplace(address, std::prev(uses_.upper_bound(address))->second).first;
}

std::vector<int> Dependencies::add(const kernels::cuda::Footprint& footprint) {
  const int launch = static_cast<int>(ancestors_.size());
  std::vector<int> conflicts;
  for (const auto& range : footprint.ranges) {
    const auto first = split_at(range.begin);
    const auto end = split_at(range.end);
    for (auto part = first; part != end; ++part) {
      Use& use = part->second;
      conflicts.push_back(use.writer);
      if (range.written) {
        conflicts.insert(conflicts.end(), use.readers.begin(), use.readers.end());
      } else {
        use.readers.push_back(launch);
      }
    }
    if (!range.written) continue;
    uses_.erase(std::next(first), end);
    first->second = {launch};
  }
  std::erase_if(conflicts, [&](int other) { return other < 0 || other == launch; });
  return without_implied(std::move(conflicts));
}

// Each edge between branches costs the GPU a semaphore.
std::vector<int> Dependencies::without_implied(std::vector<int> conflicts) {
  std::ranges::sort(conflicts, std::greater());
  std::vector<std::uint64_t> reached(ancestors_.size() / 64 + 1);
  std::vector<int> direct;
  for (const int other : conflicts) {
    const std::uint64_t bit = std::uint64_t{1} << other % 64;
    if ((reached[other / 64] & bit) != 0) continue;
    direct.push_back(other);
    reached[other / 64] |= bit;
    std::ranges::transform(ancestors_[other], reached, reached.begin(), std::bit_or());
  }
  ancestors_.push_back(std::move(reached));
  return direct;
}

}  // namespace shohin::cuda
