// Random numbers that are the same with every compiler and standard library, whose distributions differ.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string_view>

#include "shohin/core/shape.h"

namespace shohin {

/// A 64-bit digest that never changes between versions or machines. Not for security.
std::uint64_t digest(std::span<const std::uint8_t> bytes);
std::uint64_t digest(std::string_view text);
/// The digest of each part, about three times as fast as one after the other.
std::vector<std::uint64_t> digests(std::span<const std::span<const std::uint8_t>> parts);

class Random {
 public:
  /// Each `purpose` gives a sequence of its own.
  Random(std::uint64_t seed, std::string_view purpose) : engine_(seed ^ digest(purpose)) {}

  /// Between `low` and `high`, and never their exact middle: a weight that started at zero would count as pruned.
  float uniform(float low = 0, float high = 1) {
    return low + (high - low) * (static_cast<float>(engine_() >> 40 | 1) * 0x1p-24F);
  }
  /// In [low, high].
  Index integer(Index low, Index high) {
    return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool coin() { return integer(0, 1) == 1; }

  std::vector<float> uniforms(Index count, float low, float high);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[integer(0, i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace shohin
