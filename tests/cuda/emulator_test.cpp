// The emulator must notice the mistakes that it is there for.
#include <cuda_runtime.h>

#include <cstring>

#include "support/checks.h"

namespace shohin::test {
namespace {

using emulator::Order;
using Kernel = void (*)(const void*);
constexpr unsigned kThreads = 64;

float* shared() { return static_cast<float*>(emulator::shared_memory()); }

/// Runs one block, whose argument is the address of a float for each thread.
Floats launch(Kernel kernel, Order order = Order::forward) {
  Floats results(kThreads);
  emulator::KernelCall call{kernel, 1, kThreads, kThreads * sizeof(float)};
  const float* const address = results.data();
  std::memcpy(call.arguments.data(), static_cast<const void*>(&address), sizeof address);
  emulator::run(call, order);
  return results;
}

template <bool kWaits>
void read_first_thread(const void* arguments) {
  shared()[threadIdx.x] = 1;
  if (kWaits) __syncthreads();
  (*static_cast<float* const*>(arguments))[threadIdx.x] = shared()[0];
}

TEST_CASE("a missing barrier that the forward order hides shows in the others") {
  const Floats right(kThreads, 1);
  CHECK(launch(read_first_thread<false>, Order::forward) == right);
  for (const Order order : {Order::reverse, Order::shuffled}) {
    CHECK(launch(read_first_thread<true>, order) == right);
    CHECK(launch(read_first_thread<false>, order) != right);
  }
}

TEST_CASE("the emulator stops a kernel that a GPU would hang or fault on") {
  const auto stops = [](Kernel kernel, const char* words) {
    CHECK_THROWS_WITH_AS(launch(kernel), doctest::Contains(words), std::logic_error);
  };
  stops([](const void*) { threadIdx.x > 0 ? __syncthreads() : void(); }, "barrier");
  stops([](const void*) { shared()[0] = threadIdx.x > 0 ? __shfl_xor_sync(~0U, 1.0F, 1) : 0; }, "shuffle");
  stops([](const void*) { shared()[threadIdx.x + 1] = 0; }, "past its shared memory");
  stops([](const void*) { kernels::cuda::aligned_as<std::array<float, 4>>(shared() + 1); }, "misaligned");
}

}  // namespace
}  // namespace shohin::test
