// What a back end is told about int8 layers.
//
// Their input is a tensor of words. A word has the size of a float and holds one pixel of a few neighbouring channels,
// so words are laid out, planned and concatenated like floats. Only the back end knows what is in one.
#pragma once

#include <optional>

#include "shohin/kernels/convolution.h"

namespace shohin::kernels {

/// The 256 values that a byte can stand for: (byte - zero) * step.
struct ByteGrid {
  float step = 1;
  int zero = 0;
};

inline constexpr int kLargestWeight = 127;
/// No sum of this many products, with a bias of up to kLargestBias of their units, passes 32 bits.
inline constexpr Index kLargestFanIn = 1 << 15;
inline constexpr float kLargestBias = 1 << 29;

/// Rounds floats to a grid, ties to even, and makes words of them.
struct Quantization {
  Index channels, run;
  ByteGrid grid;
  const float* floats;
  float* words;
};

struct IntegerPacking {
  ConvolutionGeometry geometry;
  ByteGrid source;
  const float* weights;  // Whole numbers.
  const float* bias;     // Optional. It is rounded to a multiple of the target's step times the source's.
  const float* steps;    // What a weight of 1 stands for, in each target channel.
  float* packed;
};

/// Sums are exact, and are then multiplied by one float. So every back end gives the same bits.
struct IntegerConvolution {
  ConvolutionGeometry geometry;
  ByteGrid source;
  const float* words;
  const float* packed;
  Sink sink;
  /// If set, the sink gets words. It may then only clamp, and a transposed convolution has a stride of 1.
  std::optional<ByteGrid> result;
};

}  // namespace shohin::kernels
