#include "shohin/devices/cuda/uploader.h"

#include <algorithm>

namespace shohin::cuda {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{2} << 20;
constexpr std::size_t kMostChunks = 32;
constexpr std::size_t kAlignment = 256;
/// Crossing the bus takes this about as long as a copy takes to start.
constexpr std::size_t kWorthOverlapping = std::size_t{128} << 10;

}  // namespace

// A caller that waits for each result never needs a third.
Uploader::Uploader(Stream work) : work_(std::move(work)) {
  chunks_.push_back(make_chunk());
  chunks_.push_back(make_chunk());
}

Uploader::~Uploader() {
  transfers_.wait_quietly();
  work_.wait_quietly();
}

Uploader::Chunk Uploader::make_chunk() const {
  return {allocate_pinned(kChunkBytes), work_.allocate(kChunkBytes), make_event()};
}

void Uploader::start_chunk() {
  work_.record(chunks_.back().emptied);
  if (chunks_.size() < kMostChunks && !has_passed(chunks_.front().emptied)) {
    chunks_.push_back(make_chunk());
  } else {
    check(cudaEventSynchronize(chunks_.front().emptied.get()), "the work on the GPU");
    std::ranges::rotate(chunks_, chunks_.begin() + 1);
  }
  used_ = 0;
}

void Uploader::upload(std::span<const std::byte> from, std::byte* to) {
  const std::scoped_lock lock(mutex_);
  while (!from.empty()) {
    if (used_ == kChunkBytes) start_chunk();
    const std::size_t bytes = std::min(from.size(), kChunkBytes - used_);
    std::byte* const parked = chunks_.back().host.get() + used_;
    std::ranges::copy(from.first(bytes), parked);
    if (bytes < kWorthOverlapping) {
      work_.copy(to, parked, bytes, cudaMemcpyHostToDevice);
    } else {
      // A batch crosses the bus while the step before it still runs, and still reads `to`.
      std::byte* const landing = chunks_.back().landing.get() + used_;
      transfers_.copy(landing, parked, bytes, cudaMemcpyHostToDevice);
      transfers_.record(landed_);
      work_.follow(landed_);
      work_.copy(to, landing, bytes, cudaMemcpyDeviceToDevice);
    }
    used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    from = from.subspan(bytes);
    to += bytes;
  }
}

}  // namespace shohin::cuda
