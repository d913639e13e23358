// The memory that a graph's kernels need besides the plan's arena.
#pragma once

#include "shohin/core/device.h"
#include "shohin/kernels/cuda/recorder.h"

namespace shohin::cuda {

/// Scratch memory comes from a ring. A job that gets a piece again must wait for the last one that had it. So the ring
/// doubles whenever it is used up, until it holds the partial sums of many layers, whose size goes with the GPU's.
class RingWorkspace final : public kernels::cuda::Workspace {
 public:
  /// `device` is needed until the last piece has been taken.
  RingWorkspace(const Device& device, const kernels::cuda::Gpu& gpu)
      : device_(device), long_enough_(gpu.multiprocessors * (std::size_t{64} << 10)) {}

  std::byte* scratch(std::size_t bytes) override;
  const std::byte* constant(std::span<const std::byte>) override;
  std::size_t bytes() const { return bytes_; }

 private:
  std::byte* keep(std::size_t bytes);

  const Device& device_;
  std::size_t long_enough_;
  std::vector<Buffer> buffers_;
  std::size_t bytes_ = 0;
  std::byte* ring_ = nullptr;
  std::size_t ring_bytes_ = 0;
  std::size_t begin_ = 0, end_ = 0;  // Of the last piece.
};

}  // namespace shohin::cuda
