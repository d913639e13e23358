// Runs a kernel's grid: one block at a time, with a fiber for each thread.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <bit>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
inline dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

namespace emulator {

inline constexpr unsigned kWarp = 32;

struct KernelCall {
  /// A kernel's one argument is a __grid_constant__, which is a reference here.
  void (*kernel)(const void* arguments);
  dim3 grid, block;
  std::size_t shared_bytes;
  /// Only the compiler knows the argument's size. The back end keeps each in a buffer of the largest size.
  alignas(16) std::array<std::byte, 4096> arguments;
};

/// Throws a std::logic_error if threads wait for each other in vain, write past their shared memory, or fault.
void run(const KernelCall&, Order);

// For the threads.

void* shared_memory();
void wait_for_block();
/// Ends the kernel, and has `run` throw.
void fault(const char* what);

using Offer = std::array<float, 6>;
/// Waits for every lane of the warp, and returns all their offers.
const Offer* exchange(const Offer&);

}  // namespace emulator
