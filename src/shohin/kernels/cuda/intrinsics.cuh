// The hardware's own operations. The tests' emulator has a twin for each part that only nvcc can compile.
#pragma once

#include <cuda_runtime.h>

#include <bit>

#include "shohin/kernels/cuda/recorder.h"

#define SHOHIN_DEVICE __device__ __forceinline__

namespace shohin::kernels::cuda {

#ifdef __CUDACC__
#define SHOHIN_UNROLL _Pragma("unroll")
#define SHOHIN_KEEP_LOOP _Pragma("unroll 1")
#define SHOHIN_UNROLL_BY_4 _Pragma("unroll 4")

SHOHIN_DEVICE void* shared_memory() {
  extern __shared__ float4 dynamic_shared[];
  return dynamic_shared;
}

/// An address for a vector instruction, which faults unless it is a multiple of the vector's size.
template <class Vector, class Float>
SHOHIN_DEVICE Vector* aligned_as(Float* p) {
  return reinterpret_cast<Vector*>(p);
}

/// To the nearest. Tensor cores would truncate, and so shrink every product.
SHOHIN_DEVICE float round_to_tf32(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  x = __uint_as_float(bits);
#endif
  return x;
}

/// A warp's C[16][8] += A[16][8] * B[8][8] in TF32. Lane 4g + t holds
///   a: A[g][t], A[g + 8][t], A[g][t + 4], A[g + 8][t + 4]
///   b: B[t][g], B[t + 4][g]
///   c: C[g][2t], C[g][2t + 1], C[g + 8][2t], C[g + 8][2t + 1]
SHOHIN_DEVICE void multiply_on_tensor_cores(const float (&a)[4], const float (&b)[2], float& c0, float& c1, float& c2,
                                            float& c3) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
        "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
#else
  __trap();
#endif
}
#endif

SHOHIN_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
SHOHIN_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
SHOHIN_DEVICE int block_size() { return static_cast<int>(blockDim.x); }
SHOHIN_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }
SHOHIN_DEVICE int warp_index() { return static_cast<int>(threadIdx.x / kWarpSize); }

// A team is a power of two of neighbouring lanes. Every lane of the warp must make each of these calls.

inline constexpr unsigned kWholeWarp = 0xffffffff;

template <class T>
SHOHIN_DEVICE T from_partner(T value, int distance) {
  return __shfl_xor_sync(kWholeWarp, value, distance);
}

SHOHIN_DEVICE float from_leader(float value, int team) { return __shfl_sync(kWholeWarp, value, lane_index() & -team); }

SHOHIN_DEVICE float team_sum(float value, int team) {
  for (int distance = 1; distance < team; distance *= 2) value += from_partner(value, distance);
  return value;
}

/// The team that leaves each of its threads about `share` of `items`.
inline int team_for(Index items, Index share) {
  const auto wanted = static_cast<std::uint64_t>(ceil_div(items, share));
  return wanted > kWarpSize ? kWarpSize : static_cast<int>(std::bit_ceil(wanted));
}

/// The whole warps of a block that has work for this many threads.
inline Index block_for(Index threads) { return threads > kMaxThreads ? kMaxThreads : round_up(threads, kWarpSize); }

/// Divides non-negative numbers with a multiplication and a shift (Granlund and Montgomery, 1994). The GPU has no
/// instruction for division, and takes about twenty to imitate one.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(Index value)
      : value_(narrow(value)),
        shift_(std::bit_width(static_cast<unsigned>(value - 1))),
        multiplier_((((std::uint64_t{1} << shift_) - value) << 32) / value + 1) {}

  constexpr int value() const { return value_; }

  /// Takes the last digit, in this base, off `number`.
  SHOHIN_DEVICE int take(int& number) const {
    const int whole = number;
    number = static_cast<int>((__umulhi(whole, multiplier_) + whole) >> shift_);
    return whole - number * value_;
  }

 private:
  int value_ = 1;
  unsigned shift_ = 0;
  unsigned multiplier_ = 1;
};

}  // namespace shohin::kernels::cuda
