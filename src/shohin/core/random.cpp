#include "shohin/core/random.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace shohin {
namespace {

/// Multiplies in eight bytes at a time, with a shift that lets the high bits reach the low ones.
class Digester {
 public:
  explicit Digester(std::span<const std::uint8_t> bytes) : rest_(bytes), state_(0xcbf29ce484222325 + bytes.size()) {}

  std::size_t words() const { return rest_.size() / kWord; }

  /// Takes the same number of words from each. Their chains of multiplications overlap in the processor.
  template <std::size_t N>
  static void advance(const std::array<Digester*, N>& all, std::size_t words) {
    std::array<std::uint64_t, N> states{};
    for (std::size_t i = 0; i < N; ++i) states[i] = all[i]->state_;
    for (std::size_t at = 0; at < words * kWord; at += kWord) {
      for (std::size_t i = 0; i < N; ++i) states[i] = absorb(states[i], all[i]->rest_.subspan(at, kWord));
    }
    for (std::size_t i = 0; i < N; ++i) {
      all[i]->state_ = states[i];
      all[i]->rest_ = all[i]->rest_.subspan(words * kWord);
    }
  }

  std::uint64_t finish() {
    advance(std::array{this}, words());
    constexpr std::array<std::uint8_t, kWord> kEnd{};
    return absorb(rest_.empty() ? state_ : absorb(state_, rest_), kEnd);
  }

 private:
  static constexpr std::size_t kWord = sizeof(std::uint64_t);

  static std::uint64_t absorb(std::uint64_t state, std::span<const std::uint8_t> bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), bytes.size());
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    return state ^ state >> 32;
  }

  std::span<const std::uint8_t> rest_;
  std::uint64_t state_;
};

}  // namespace

std::uint64_t digest(std::span<const std::uint8_t> bytes) { return Digester(bytes).finish(); }

std::vector<std::uint64_t> digests(std::span<const std::span<const std::uint8_t>> parts) {
  std::vector<Digester> digesters(parts.begin(), parts.end());
  std::vector<Digester*> waiting;
  for (Digester& digester : digesters) waiting.push_back(&digester);
  // The three longest run together until one of them ends, so that no long one is left to run alone.
  std::ranges::sort(waiting, {}, &Digester::words);
  while (waiting.size() >= 3) {
    const auto three = waiting.end() - 3;
    const auto shortest = std::ranges::min_element(three, waiting.end(), {}, &Digester::words);
    Digester::advance(std::array{three[0], three[1], three[2]}, (*shortest)->words());
    waiting.erase(shortest);
  }
  std::vector<std::uint64_t> results;
  for (Digester& digester : digesters) results.push_back(digester.finish());
  return results;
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
