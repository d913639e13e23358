// From a frame to a network's input, on several threads, in memory that it takes once.
#pragma once

#include "shohin/model/resizer.h"

namespace shohin {

class FrameFitter {
 public:
  /// Starts the threads, which the first frame would otherwise have to.
  FrameFitter(const Preprocessing&, Index widest, int threads);

  /// [channels][height][width], as the warp makes it of the resized frame. It is valid until the next call.
  std::span<const float> fit(const Frame&);

 private:
  Preprocessing input_;
  int threads_;
  std::vector<Resizer> resizers_;  // One for each band of rows.
  std::vector<std::uint8_t> pixels_;
  std::vector<float> values_;
};

}  // namespace shohin
