#include "shohin/core/random.h"

#include <algorithm>
#include <cstring>

namespace shohin {

// Multiplies in eight bytes at a time, with a shift that lets the high bits reach the low ones.
std::uint64_t digest(std::span<const std::uint8_t> bytes) {
  std::uint64_t state = 0xcbf29ce484222325 + bytes.size();
  const auto absorb = [&](std::uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    state ^= state >> 32;
  };
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    absorb(word);
  }
  absorb(0);
  return state;
}

std::uint64_t digest(std::string_view text) {
  return digest({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

std::vector<float> Random::uniforms(Index count, float low, float high) {
  std::vector<float> values(count);
  for (float& value : values) value = uniform(low, high);
  return values;
}

}  // namespace shohin
