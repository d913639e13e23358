// Counter-based random masks: an element's draw depends on its position and a key, not on threads or layout.
#pragma once

#include <cstdint>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// The `index`th number of the sequence `key`, uniform in [0, 1).
constexpr float uniform_at(std::uint64_t key, std::uint64_t index) {
  return static_cast<float>(scramble(key + (index + 1) * 0x9e3779b97f4a7c15) >> 40) * 0x1p-24F;
}

constexpr std::uint64_t random_key(std::uint64_t seed, std::uint64_t step, std::uint64_t stream) {
  return scramble(scramble(scramble(seed) + step) + stream);
}

/// Fills `mask` with 0 at the given rate and 1 / (1 - rate) elsewhere.
struct DropMask {
  Index batch, lanes, channels, pixels;
  float rate;
  std::uint64_t stream;
  const std::uint64_t* counter;  // On the device: the seed, then the step.
  float* mask;
};

}  // namespace shohin::kernels
