// Chains: the element-wise work that a kernel does to its input as it reads and to its output as it writes.
//
// Kernels see a tensor as `channels` contiguous runs. Within a run, `lanes` images of the batch are
// interleaved: element (n, c, y, x) lies at [c][n / lanes][y][x][n % lanes].
#pragma once

#include <vector>

#include "shohin/kernels/function.h"

namespace shohin::kernels {

/// An operand: data[i] * scale[channel] + shift[channel]. Null parts count as 0, 1 and 0.
struct Term {
  const float* data = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
  bool scalar_shift = false;  // shift[0] serves every channel.
};

struct Stage {
  Function function = Function::load;
  Term operand;
  float* results[2] = {};  // A reduction's two per-channel outputs.
};

inline constexpr int kMaxReductions = 3;

/// Computes a kernel's input. Its first stage is a load.
using Source = std::vector<Stage>;

/// Takes a kernel's output through `stages`, then stores it unless `data` is null.
/// `data` may be the memory of one of the stages' operands.
struct Sink {
  std::vector<Stage> stages;
  float* data = nullptr;
};

/// A source fed straight into a sink.
struct Map {
  Index channels = 1;
  Index run = 0;
  Source source;
  Sink sink;
};

}  // namespace shohin::kernels
