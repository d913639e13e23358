// Uploads that do not wait for the GPU. The bytes are parked in pinned memory, from where the GPU fetches them.
#pragma once

#include <deque>
#include <mutex>

#include "shohin/devices/cuda/resources.h"

namespace shohin::cuda {

class Uploader {
 public:
  explicit Uploader(Stream work);
  ~Uploader();

  /// `to` changes in the order of the work stream, and `from` is free on return. It waits only when the host is 64 MB
  /// ahead of the GPU.
  void upload(std::span<const std::byte> from, std::byte* to);

 private:
  struct Chunk {
    PinnedMemory host;
    Buffer landing;  // On the GPU.
    Event emptied;
  };

  Chunk make_chunk() const;
  void start_chunk();

  std::mutex mutex_;
  Stream work_, transfers_;
  Event landed_ = make_event();
  std::deque<Chunk> chunks_;  // The oldest first. The last is being filled,
  std::size_t used_ = 0;      // this far.
};

}  // namespace shohin::cuda
