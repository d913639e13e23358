// Shapes, which are logically NCHW, and where their elements lie on a device.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace shohin {

using Index = std::int64_t;
using Shape = std::vector<Index>;

inline constexpr Index kMaxRank = 8;
inline constexpr Index kMaxElements = (Index{1} << 31) - 1;

Index elements(std::span<const Index> shape);
std::string to_string(const Shape&);

/// Throws unless every size is positive and the limits above hold. The message starts with `what`.
void check_shape(const Shape&, std::string_view what);

/// Every float tensor is stored as [channel][batch / lanes][pixel][batch % lanes], where "pixel" counts all
/// axes after the second. So a channel is one contiguous run, a vector holds one pixel of several images
/// however narrow the layer, and a batch of one is plain NCHW.
struct Layout {
  Index batch = 1;
  Index channels = 1;
  Index pixels = 1;
  Index lanes = 1;

  /// `device_lanes` is a power of two. A shape with fewer than two axes is all pixels.
  Layout(const Shape&, Index device_lanes);

  Index run() const { return batch * pixels; }
  Index size() const { return channels * run(); }
  bool is_row_major() const { return batch == 1 || channels * pixels == 1 || (channels == 1 && lanes == 1); }

  /// Calls `visit(row_major, physical)` with both positions of every element.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Index group = 0; group < batch; group += lanes) {
      for (Index c = 0; c < channels; ++c) {
        Index physical = c * run() + group * pixels;
        for (Index pixel = 0; pixel < pixels; ++pixel) {
          for (Index n = group; n < group + lanes; ++n) visit((n * channels + c) * pixels + pixel, physical++);
        }
      }
    }
  }

  bool operator==(const Layout&) const = default;
};

}  // namespace shohin
