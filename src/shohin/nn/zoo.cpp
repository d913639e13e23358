#include "shohin/nn/zoo.h"

#include <charconv>

#include "shohin/core/error.h"
#include "shohin/nn/cell_network.h"
#include "shohin/nn/mobilenet.h"
#include "shohin/nn/resnet.h"

namespace shohin {
namespace {

constexpr double kWidest = 8;
constexpr Index kMostChannels = 512;
constexpr Index kMostCells = 100;

struct ScalableFamily {
  std::string_view name;
  Tensor (*record)(const Scope&, const Tensor&, Index, double);
  Index usual_size;
  bool dense = false;
};

constexpr ScalableFamily kScalable[] = {{"mobilenet", mobilenet, 128},
                                        {"mobilenet-dense", mobilenet_dense, 128, true},
                                        {"resnet9", resnet9, 32},
                                        {"resnet18", resnet18, 224}};

/// Takes a number in [low, high], and then `separator`, off the front of `text`. No separator means the end.
template <class Number>
bool take(std::string_view& text, Number& number, Number low, Number high, std::string_view separator = {}) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !(number >= low && number <= high) || text.substr(0, 1) != separator) return false;
  text.remove_prefix(separator.size());
  return true;
}

Composition parse_composition(std::string_view name, std::string_view text) {
  Composition c{};
  const auto depth = [&](int i, std::string_view separator) {
    return take<Index>(text, c.depths[i], 0, kMostCells, separator);
  };
  if (take<Index>(text, c.channels, 1, kMostChannels, "@") && depth(0, "-") && depth(1, "-") && depth(2, "")) return c;
  throw InputError(
      "'{}' is not snas:C@K-L-M, with 1 to {} channels and 0 to {} cells a block; for example snas:12@4-10-4", name,
      kMostChannels, kMostCells);
}

}  // namespace

Graph ZooNetwork::build(Index channels, Index height, Index width, Index outputs, std::uint64_t seed) const {
  const Tensor images = input("images", {1, channels, height, width});
  try {
    return {{images}, {record(Scope(seed), images, outputs)}};
  } catch (const InputError& error) {
    throw InputError("the network cannot take images of {}x{}; choose another size ({})", width, height, error.what());
  }
}

std::optional<ZooNetwork> find_in_zoo(std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::string_view family = name.substr(0, colon);
  std::string_view rest = colon == std::string_view::npos ? "1" : name.substr(colon + 1);
  if (family == "snas") {
    return ZooNetwork{
        [composition = parse_composition(name, rest)](const Scope& s, const Tensor& images, Index classes) {
          return cell_network(s, images, classes, snas_mild(), composition);
        },
        32};
  }
  for (const ScalableFamily& f : kScalable) {
    if (family != f.name) continue;
    double width = 0;
    if (!take(rest, width, 0.01, kWidest))
      throw InputError("in '{}' the width must be 0.01 to {}; for example {}:0.5", name, kWidest, family);
    return ZooNetwork{
        [f, width](const Scope& s, const Tensor& images, Index outputs) { return f.record(s, images, outputs, width); },
        f.usual_size, f.dense};
  }
  return std::nullopt;
}

}  // namespace shohin
