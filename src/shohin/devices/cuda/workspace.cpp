#include "shohin/devices/cuda/workspace.h"

#include <algorithm>

namespace shohin::cuda {

std::byte* RingWorkspace::scratch(std::size_t bytes) {
  constexpr Index kAlignment = 256;
  bytes = kernels::round_up(static_cast<Index>(bytes), kAlignment);
  if (end_ + bytes > ring_bytes_) {
    if (ring_bytes_ < long_enough_ || bytes > begin_) {
      ring_bytes_ = std::max(2 * ring_bytes_, bytes);
      ring_ = keep(ring_bytes_);
    }
    end_ = 0;
  }
  begin_ = std::exchange(end_, end_ + bytes);
  return ring_ + begin_;
}

const std::byte* RingWorkspace::constant(std::span<const std::byte> values) {
  std::byte* const copy = keep(values.size());
  device_.upload(values, copy);
  return copy;
}

std::byte* RingWorkspace::keep(std::size_t bytes) {
  bytes_ += bytes;
  return buffers_.emplace_back(device_.allocate(bytes)).get();
}

}  // namespace shohin::cuda
