// The CUDA runtime's objects with owners, and its errors as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>

#include "shohin/core/device.h"

namespace shohin::cuda {

/// Throws a MemoryError if memory ran out, and a std::runtime_error on any other failure. `doing` is "copying results".
void check(cudaError_t, std::string_view doing);

/// A destructor cannot report a failure. One that matters is sticky, and fails the next call too.
template <auto kDestroy>
struct Destroyer {
  void operator()(auto* handle) const { static_cast<void>(kDestroy(handle)); }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Owned<std::byte*, cudaFreeHost>;

Event make_event(unsigned flags = cudaEventDisableTiming);
/// Also true of one that was never recorded.
bool has_passed(const Event&);
PinnedMemory allocate_pinned(std::size_t bytes);
std::size_t free_gpu_bytes();

/// A queue of work on the GPU, shared by its copies. It never waits for the default stream, which belongs to the
/// program that embeds us.
class Stream {
 public:
  Stream();

  cudaStream_t get() const { return stream_.get(); }

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) const;
  void record(const Event&) const;
  /// The stream's later work waits for the event as it was last recorded. The host does not.
  void follow(const Event&) const;
  void wait() const;
  /// The same for destructors.
  void wait_quietly() const noexcept;

  /// Memory that is not freed before this stream has finished with it.
  Buffer allocate(std::size_t bytes) const;

 private:
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
};

}  // namespace shohin::cuda
