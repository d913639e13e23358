#include "shohin/datasets/label_planes.h"

#include <algorithm>

#include "shohin/model/decoding.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/rearrange.h"
#include "shohin/ops/warp.h"

namespace shohin {
namespace {

constexpr Index kLargestCode = 0xffff;

/// The pixels [first, last) of a map's side that pixel `i` of `fitted` is made from.
std::pair<Index, Index> sources(Index i, Index fitted, Index side, bool blends) {
  if (blends && side > fitted) return {i * side / fitted, (i + 1) * side / fitted};
  const Index nearest = nearest_pixel(i, fitted, side);
  return {nearest, nearest + 1};
}

Index code_of(const LabelMap& map, Index channel, std::pair<Index, Index> rows, std::pair<Index, Index> columns) {
  double sum = 0;
  Index known = 0;
  for (Index y = rows.first; y < rows.second; ++y) {
    for (Index x = columns.first; x < columns.second; ++x) {
      const float label = map.values[(y * map.size.width + x) * map.channels + channel];
      if (!is_known(label)) continue;
      sum += label;
      ++known;
    }
  }
  return known == 0 ? 0 : std::min<Index>(std::lround(sum / static_cast<double>(known)) + 1, kLargestCode);
}

}  // namespace

Index code_bytes(const Task& task) {
  return task.has_classes() && std::ssize(task.classes) <= kMostMaskClasses ? 1 : 2;
}

void fit_labels(const LabelMap& map, const Task& task, ImageSize size, std::span<std::uint8_t> planes) {
  const bool blends = !task.has_classes();
  const Index bytes = code_bytes(task);
  std::uint8_t* out = planes.data();
  for (Index channel = 0; channel < task.channels; ++channel) {
    for (Index y = 0; y < size.height; ++y) {
      const auto rows = sources(y, size.height, map.size.height, blends);
      for (Index x = 0; x < size.width; ++x) {
        const Index code = code_of(map, channel, rows, sources(x, size.width, map.size.width, blends));
        for (Index byte = 0; byte < bytes; ++byte) *out++ = static_cast<std::uint8_t>(code >> 8 * byte);
      }
    }
  }
}

std::vector<float> labels_in(std::span<const std::uint8_t> planes, const Task& task) {
  const Index bytes = code_bytes(task);
  std::vector<float> labels(planes.size() / bytes);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const int code = planes[i * bytes] | (bytes > 1 ? planes[i * bytes + 1] << 8 : 0);
    labels[i] = code == 0 ? kUnknown : static_cast<float>(code - 1);
  }
  return labels;
}

Tensor warp_plane(const Tensor& plane, const Tensor& settings, const Tensor& picks) {
  const Tensor bytes = warp_labels(plane, settings, picks);
  return (bytes.size(1) == 1 ? bytes : slice(bytes, 1, {1, 2}) * 256 + slice(bytes, 1, {0, 1})) - 1;
}

}  // namespace shohin
