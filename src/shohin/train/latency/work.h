// What each step of a network's plan has to do, in terms that hold on any machine.
#pragma once

#include "shohin/core/graph.h"

namespace shohin {

struct StepWork {
  enum class Kind : std::uint8_t {
    pointwise,
    depthwise,
    three_by_three,
    dense,
    transposed,
    axis_map,
    map,
    sparse,
    int8,
    int8_depthwise
  };
  static constexpr std::size_t kKinds = 10;

  Kind kind = Kind::map;
  double sources = 0, targets = 0;  // Channels.
  double height = 1, width = 1;     // Of the result.
  bool is_rectified = false;        // Its source has zeros to skip.
  double taps = 1, macs = 0, weights = 0;
  double read = 0, written = 0;  // Elements. Both are 0 for a concatenation whose parts are in place.
  double arena = 0;              // The elements that the whole plan cycles through.
  double reading_stages = 0, writing_stages = 0, slow_stages = 0;  // Of its chains. An exponential is slow.
};

/// In the order in which a plan without overlap runs them. The network is recorded on one image.
std::vector<StepWork> work_of(const Graph&);

}  // namespace shohin
