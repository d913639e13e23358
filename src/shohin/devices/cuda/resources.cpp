#include "shohin/devices/cuda/resources.h"

#include "shohin/core/host.h"

namespace shohin::cuda {
namespace {

constexpr std::string_view kRemedy = "use a smaller batch, size or network, or stop the GPU's other programs";

/// Or a program that embeds us would find the error in its own next check.
void forget_last_error() { static_cast<void>(cudaGetLastError()); }

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  forget_last_error();
  if (status == cudaErrorMemoryAllocation) throw MemoryError("cuda: memory ran out while {}; {}", doing, kRemedy);
  throw std::runtime_error(fmt::format("cuda: {} failed: {}", doing, cudaGetErrorString(status)));
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

bool has_passed(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  status == cudaErrorNotReady ? forget_last_error() : check(status, "the work on the GPU");
  return status == cudaSuccess;
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "pinning host memory");
  return PinnedMemory(static_cast<std::byte*>(memory));
}

std::size_t free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return free;
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream, Destroyer<cudaStreamDestroy>());
}

void Stream::copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const {
  check(cudaMemcpyAsync(to, from, bytes, kind, get()), "copying");
}

void Stream::record(const Event& event) const { check(cudaEventRecord(event.get(), get()), "recording an event"); }

void Stream::follow(const Event& event) const { check(cudaStreamWaitEvent(get(), event.get(), 0), "ordering streams"); }

void Stream::wait() const { check(cudaStreamSynchronize(get()), "the work on the GPU"); }

void Stream::wait_quietly() const noexcept { static_cast<void>(cudaStreamSynchronize(get())); }

Buffer Stream::allocate(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    forget_last_error();
    throw ShortageError(bytes, free_gpu_bytes(), "the GPU's memory");
  }
  check(status, "allocating memory");
  return {static_cast<std::byte*>(memory), [stream = *this](std::byte* unused) {
            stream.wait_quietly();
            Destroyer<cudaFree>()(unused);
          }};
}

}  // namespace shohin::cuda
