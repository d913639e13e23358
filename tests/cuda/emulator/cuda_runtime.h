// CUDA's language for a host compiler, and the twins of the inline PTX in kernels/cuda/intrinsics.cuh.
#pragma once

#include <cmath>

#include "threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-*, readability-identifier-naming): CUDA's names.
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __grid_constant__ &
#define SHOHIN_UNROLL
#define SHOHIN_KEEP_LOOP
#define SHOHIN_UNROLL_BY_4

inline void __syncthreads() { emulator::wait_for_block(); }
inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }

/// The back end's masks always name the whole warp.
template <class T>
T __shfl_sync(unsigned /*mask*/, T value, unsigned lane) {
  return std::bit_cast<T>(emulator::exchange({std::bit_cast<float>(value)})[lane % emulator::kWarp][0]);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
  return __shfl_sync(mask, value, threadIdx.x ^ distance);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-*, readability-identifier-naming)

namespace shohin::kernels::cuda {

using emulator::shared_memory;

template <class Vector, class Float>
Vector* aligned_as(Float* p) {
  if (reinterpret_cast<std::uintptr_t>(p) % sizeof(Vector) != 0) emulator::fault("a vector's address is misaligned");
  return reinterpret_cast<Vector*>(p);
}

inline float truncate_to_tf32(float x) { return std::bit_cast<float>(std::bit_cast<unsigned>(x) & ~0x1fffU); }

/// Ties go away from zero.
inline float round_to_tf32(float x) {
  return std::isfinite(x) ? truncate_to_tf32(std::bit_cast<float>(std::bit_cast<unsigned>(x) + 0x1000)) : x;
}

/// Follows the PTX manual's layout of mma.m16n8k8's fragments. It tests our indexing, not the instruction.
inline void multiply_on_tensor_cores(const float (&a)[4], const float (&b)[2], float& c0, float& c1, float& c2,
                                     float& c3) {
  emulator::Offer offer{a[0], a[1], a[2], a[3], b[0], b[1]};
  for (float& factor : offer) factor = truncate_to_tf32(factor);
  const emulator::Offer* lanes = emulator::exchange(offer);
  const auto left = [&](unsigned row, unsigned k) { return lanes[row % 8 * 4 + k % 4][row / 8 + k / 4 * 2]; };
  const auto right = [&](unsigned k, unsigned column) { return lanes[column * 4 + k % 4][4 + k / 4]; };
  const unsigned row = threadIdx.x % emulator::kWarp / 4;
  const unsigned column = threadIdx.x % 4 * 2;
  for (unsigned k = 0; k < 8; ++k) {
    c0 += left(row, k) * right(k, column);
    c1 += left(row, k) * right(k, column + 1);
    c2 += left(row + 8, k) * right(k, column);
    c3 += left(row + 8, k) * right(k, column + 1);
  }
}

}  // namespace shohin::kernels::cuda
