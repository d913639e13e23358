#include "shohin/kernels/cuda/recorder.h"

#include <algorithm>

namespace shohin::kernels::cuda {
namespace {

bool conflict(const Footprint::Range& a, const Footprint::Range& b) {
  return (a.written || b.written) && a.begin < b.end && b.begin < a.end;
}

bool any_pair(const Footprint& first, const Footprint& second, auto test) {
  return std::ranges::any_of(first.ranges, [&](const auto& a) {
    return std::ranges::any_of(second.ranges, [&](const auto& b) { return test(a, b); });
  });
}

auto in_conflict_with(const Footprint& footprint) {
  return [&](const Launch& launch) { return any_pair(launch.footprint, footprint, conflict); };
}

}  // namespace

void Footprint::add(const void* first, std::size_t bytes, bool written) {
  const auto begin = reinterpret_cast<std::uintptr_t>(first);
  if (first && bytes > 0) ranges.push_back({begin, begin + bytes, written});
}

void Footprint::add(const Footprint& other) { ranges.insert(ranges.end(), other.ranges.begin(), other.ranges.end()); }

void Footprint::read(const std::vector<Stage>& stages, Index channels, Index run) {
  for (const Stage& stage : stages) {
    read(stage.operand.data, channels * run);
    read(stage.operand.scale, channels);
    read(stage.operand.shift, stage.operand.scalar_shift ? 1 : channels);
  }
}

Launch* Recorder::companion_for(const void* kernel, const Footprint& work) {
  const auto found = std::find_if(launches_.rbegin(), launches_.rend(), [&](auto& l) { return l.kernel == kernel; });
  if (found == launches_.rend() || found->is_full || in_conflict_with(work)(*found)) return nullptr;
  if (std::none_of(launches_.rbegin(), found, in_conflict_with(work))) return &*found;
  if (std::any_of(launches_.rbegin(), found, in_conflict_with(found->footprint))) return nullptr;
  launches_.splice(launches_.end(), launches_, std::prev(found.base()));
  return &launches_.back();
}

Launch* Recorder::predecessor_of(const void* kernel, const Footprint& work) {
  const auto last = std::find_if(launches_.rbegin(), launches_.rend(), in_conflict_with(work));
  if (last == launches_.rend() || last->kernel != kernel) return nullptr;
  const auto askew = [](const auto& a, const auto& b) {
    return conflict(a, b) && (a.begin != b.begin || a.end != b.end);
  };
  return any_pair(last->footprint, work, askew) ? nullptr : &*last;
}

}  // namespace shohin::kernels::cuda
