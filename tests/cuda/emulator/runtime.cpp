// Memory, streams, events and graphs. Work is queued, and done only when the host waits for it.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "threads.h"

namespace emulator {
namespace {

using Clock = std::chrono::steady_clock;

struct Queue {
  Order order = machine().order;
  std::deque<std::function<void()>> work;
  std::size_t done = 0;

  std::size_t end() const { return done + work.size(); }

  void run_to(std::size_t position) {
    while (done < position) {
      const auto next = std::move(work.front());
      work.pop_front();
      ++done;
      next();
    }
  }
};

/// A position in a queue.
struct Mark {
  std::shared_ptr<Queue> queue;
  std::size_t position = 0;

  bool has_passed() const { return !queue || queue->done >= position; }
  void reach() const { has_passed() ? void() : queue->run_to(position); }
};

struct Counted {
  Counted() { ++counts().objects; }
  Counted(const Counted&) = delete;
  ~Counted() { --counts().objects; }
};

/// Ends exactly where it was asked to, so that AddressSanitizer sees any overrun.
struct Allocation : Counted {
  static constexpr std::align_val_t kAlignment{256};

  std::byte* bytes;
  std::size_t size;
  bool pinned;

  Allocation(std::size_t size, bool pinned)
      : bytes(static_cast<std::byte*>(operator new(size, kAlignment))), size(size), pinned(pinned) {
    std::memset(bytes, 0xff, size);
  }
  ~Allocation() { operator delete(bytes, kAlignment); }
};

/// Never destroyed, because devices in static variables outlive it.
auto& allocations = *new std::map<const void*, std::unique_ptr<Allocation>>;  // NOLINT(bugprone-unhandled-*)
std::size_t gpu_bytes = 0;

enum class Space : std::uint8_t { pageable, pinned, gpu };

Space space_of(const void* first, std::size_t bytes) {
  auto found = allocations.upper_bound(first);
  if (found == allocations.begin()) return Space::pageable;
  const Allocation& a = *(--found)->second;
  if (static_cast<const std::byte*>(first) + bytes > a.bytes + a.size) return Space::pageable;
  return a.pinned ? Space::pinned : Space::gpu;
}

/// Every call that can fail goes through this.
template <class Action>
cudaError_t attempt(Action action) {
  if (!machine().has_driver) return cudaErrorInsufficientDriver;
  if (machine().gpus == 0) return cudaErrorNoDevice;
  int& left = machine().calls_before_failure;
  if (std::exchange(left, std::max(-1, left - 1)) == 0) return cudaErrorUnknown;
  if constexpr (std::is_void_v<decltype(action())>) {
    action();
    return cudaSuccess;
  } else {
    return action();
  }
}

template <class T>
cudaError_t destroy(T* object) {
  delete object;
  return cudaSuccess;
}

cudaError_t allocate(void** memory, std::size_t bytes, bool pinned) {
  return attempt([&] {
    if (!pinned && bytes > machine().memory - gpu_bytes) return cudaErrorMemoryAllocation;
    auto allocation = std::make_unique<Allocation>(bytes, pinned);
    *memory = allocation->bytes;
    allocations[*memory] = std::move(allocation);
    gpu_bytes += pinned ? 0 : bytes;
    return cudaSuccess;
  });
}

/// It does not wait for work that uses the memory: the manual says only that it may.
cudaError_t release(void* memory, Space space) {
  if (space_of(memory, 1) != space || !allocations.contains(memory)) std::abort();
  gpu_bytes -= space == Space::gpu ? allocations[memory]->size : 0;
  allocations.erase(memory);
  return cudaSuccess;
}

bool is_launchable(const cudaKernelNodeParams& p) {
  const auto within = [](unsigned n, unsigned most) { return n >= 1 && n <= most; };
  return within(p.gridDim.x, 0x7fffffff) && within(p.gridDim.y, 0xffff) && within(p.blockDim.x, 1024) &&
         p.blockDim.x % kWarp == 0 && p.sharedMemBytes <= (48U << 10);
}

KernelCall call_of(const cudaKernelNodeParams& p) {
  KernelCall call{reinterpret_cast<void (*)(const void*)>(p.func), p.gridDim, p.blockDim, p.sharedMemBytes};
  std::memcpy(call.arguments.data(), p.kernelParams[0], call.arguments.size());
  return call;
}

struct Node {
  KernelCall call;
  std::vector<std::size_t> before;
};

/// Each node as soon as it can be reached from the end that the order starts at.
void run_graph(const std::vector<Node>& nodes, Order order) {
  std::vector<bool> done(nodes.size());
  const std::function<void(std::size_t)> visit = [&](std::size_t i) {
    if (done[i]) return;
    done[i] = true;
    for (const unsigned edge : arranged(nodes[i].before.size(), order)) visit(nodes[i].before[edge]);
    run(nodes[i].call, order);
  };
  std::ranges::for_each(arranged(nodes.size(), order), visit);
}

}  // namespace

Machine& machine() {
  static Machine the_machine;
  return the_machine;
}

Counts& counts() {
  static Counts the_counts;
  return the_counts;
}

}  // namespace emulator

using namespace emulator;

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): CUDA's names.
struct CUstream_st : Counted {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct CUevent_st : Counted {
  bool timed = false;
  Mark mark;
  std::shared_ptr<Clock::time_point> time = std::make_shared<Clock::time_point>();
};

struct CUgraphNode_st {
  std::size_t index;
};

struct CUgraph_st : Counted {
  std::vector<Node> nodes;
  std::deque<CUgraphNode_st> handles;
};

struct CUgraphExec_st : Counted {
  std::vector<Node> nodes;
};

const char* cudaGetErrorString(cudaError_t error) { return error == cudaErrorUnknown ? "planted error" : "bad call"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  return attempt([&] { *count = machine().gpus; });
}

cudaError_t cudaGetDevice(int* device) {
  return attempt([&] { *device = 0; });
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorNoDevice; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return attempt([&] {
    const Machine& m = machine();
    *properties = {{}, m.architecture / 10, m.architecture % 10, m.multiprocessors};
    const std::array names{"forward emulator", "reverse emulator", "shuffled emulator"};
    std::strncpy(properties->name, names.at(static_cast<std::size_t>(m.order)), sizeof properties->name - 1);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  return attempt([&] {
    attributes->ptxVersion = machine().architecture;
    return machine().architecture < 75 ? cudaErrorNoKernelImageForDevice : cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return attempt([&] { *free = (*total = machine().memory) - gpu_bytes; });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return allocate(memory, bytes, false); }
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return allocate(memory, bytes, true); }
cudaError_t cudaFree(void* memory) { return release(memory, Space::gpu); }
cudaError_t cudaFreeHost(void* memory) { return release(memory, Space::pinned); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return attempt([&] {
    const auto is_valid = [=] {
      return (space_of(to, bytes) == Space::gpu) == (kind != cudaMemcpyDeviceToHost) &&
             (space_of(from, bytes) == Space::gpu) == (kind != cudaMemcpyHostToDevice);
    };
    if (!is_valid()) return cudaErrorInvalidValue;
    // The driver may wait for the stream before it copies pageable memory.
    counts().host_waits += space_of(from, bytes) == Space::pageable ? 1 : 0;
    counts().uploaded_bytes += kind == cudaMemcpyHostToDevice ? bytes : 0;
    stream->queue->work.emplace_back([=] { is_valid() ? void(std::memcpy(to, from, bytes)) : std::abort(); });
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return attempt([&] { *stream = new CUstream_st; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }

/// The work is done even if the call then fails: a real failure would leave none to do.
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++counts().host_waits;
  stream->queue->run_to(stream->queue->end());
  return attempt([] {});
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return attempt([&] { stream->queue->work.emplace_back([mark = event->mark] { mark.reach(); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return attempt([&] { (*event = new CUevent_st)->timed = flags != cudaEventDisableTiming; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return attempt([&] {
    stream->queue->work.emplace_back([time = event->time] { *time = Clock::now(); });
    event->mark = {stream->queue, stream->queue->end()};
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return attempt([&] { return event->mark.has_passed() ? cudaSuccess : cudaErrorNotReady; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return attempt([&] {
    counts().host_waits += event->mark.has_passed() ? 0 : 1;
    event->mark.reach();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return attempt([&] {
    if (!start->timed || !end->timed) return cudaErrorInvalidValue;
    if (!start->mark.has_passed() || !end->mark.has_passed()) return cudaErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t stream) {
  return attempt([&] {
    const cudaKernelNodeParams p{const_cast<void*>(kernel), grid, block, static_cast<unsigned>(shared_bytes),
                                 arguments};
    if (!is_launchable(p)) return cudaErrorInvalidConfiguration;
    stream->queue->work.emplace_back([call = call_of(p), order = stream->queue->order] { run(call, order); });
    return cudaSuccess;
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return attempt([&] { *graph = new CUgraph_st; });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                   std::size_t count, const cudaKernelNodeParams* parameters) {
  return attempt([&] {
    std::vector<std::size_t> before;
    for (std::size_t i = 0; i < count; ++i) before.push_back(dependencies[i]->index);
    std::ranges::sort(before);
    if (!is_launchable(*parameters) || std::ranges::adjacent_find(before) != before.end()) return cudaErrorInvalidValue;
    *node = &graph->handles.emplace_back(CUgraphNode_st{graph->nodes.size()});
    graph->nodes.push_back({call_of(*parameters), before});
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return attempt([&] {
    (*executable = new CUgraphExec_st)->nodes = graph->nodes;
    std::vector<int> depths;
    for (const Node& node : graph->nodes) {
      int depth = 0;
      for (const std::size_t other : node.before) depth = std::max(depth, depths[other]);
      depths.push_back(depth + 1);
    }
    counts().nodes = static_cast<int>(depths.size());
    counts().longest_path = std::ranges::max(depths);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return attempt([&] {
    ++counts().graph_launches;
    stream->queue->work.emplace_back([=, order = stream->queue->order] { run_graph(executable->nodes, order); });
  });
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
