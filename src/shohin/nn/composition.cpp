#include "shohin/nn/composition.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// The numbers between dashes, or none if one is not in [least, most].
std::vector<Index> numbers_in(std::string_view text, Index least, Index most) {
  std::vector<Index> numbers;
  for (const char* at = text.begin();; ++at) {
    Index number = -1;
    at = std::from_chars(at, text.end(), number).ptr;
    if (number < least || number > most || (at != text.end() && *at != '-')) return {};
    numbers.push_back(number);
    if (at == text.end()) return numbers;
  }
}

}  // namespace

Composition Composition::parse(std::string_view text) {
  const std::size_t at = std::min(text.find('@'), text.size());
  const std::vector<Index> w = numbers_in(text.substr(0, at), 1, kMostChannels);
  const std::vector<Index> d = numbers_in(text.substr(std::min(at + 1, text.size())), 0, kMostCells);
  if (d.size() == 3 && w.size() == 1 && 4 * w[0] <= kMostChannels) return doubling(w[0], {d[0], d[1], d[2]});
  if (d.size() == 3 && w.size() == 3 && std::min(w[1], w[2]) > 1) return {{w[0], w[1], w[2]}, {d[0], d[1], d[2]}};
  throw InputError(
      "'{}' is not C@K-L-M, with 1 to {} channels and 0 to {} cells a block; for example 12@4-10-4, or 12-20-64@4-10-4 "
      "with a width for each block",
      text, kMostChannels / 4, kMostCells);
}

std::string Composition::to_string() const {
  const std::size_t shown = *this == doubling(widths[0], depths) ? 1 : 3;
  return fmt::format("{}@{}", fmt::join(std::span(widths).first(shown), "-"), fmt::join(depths, "-"));
}

}  // namespace shohin
