// The microkernels of int8 layers.
#pragma once

#include "shohin/kernels/cpu/microkernels.h"
#include "shohin/kernels/integers.h"

namespace shohin::kernels::cpu {

/// A product of words. A *panel* serves one word's worth of target channels. It has a bias for each, then a float
/// factor for each, and then for each offset a word of weights for each.
struct IntegerCall {
  ProductCall product;  // `targets` counts the channels of one group, and `chunk_pitch` leads from panel to panel.
  const float* panels;
  Index groups;
  Outlet to;
  const ByteGrid* grid;  // If set, the outlet gets words, and has only a clamp.
};

struct IntegerMicrokernels {
  int word;  // The channels in one: four bytes, or two that are widened to 16 bits.
  int bias;  // What a word holds of a byte that is 0: -128 where the processor multiplies only signed ones.

  void (*multiply)(const IntegerCall&);
  /// Elements [first, last) of every channel.
  void (*quantize)(const Quantization&, Index first, Index last);
};

}  // namespace shohin::kernels::cpu
