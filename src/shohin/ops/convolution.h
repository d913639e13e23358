// Convolutions on [batch, channels, height, width], with PyTorch's shapes for the weights.
#pragma once

#include "shohin/core/tensor.h"
#include "shohin/kernels/integers.h"
#include "shohin/ops/window.h"

namespace shohin {

class Expansion;

struct ConvolutionOptions {
  Pair stride = 1;
  Padding padding = 0;  // Negative padding crops.
  Pair dilation = 1;
  Index groups = 1;  // As many as there are channels make it depthwise.
};

/// `weight` is [out_channels, in_channels / groups, height, width]. `bias` is [out_channels], or absent.
Tensor convolution(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const ConvolutionOptions& = {});

/// The transpose of `convolution` with the same weight and options, so `weight` is
/// [in_channels, out_channels / groups, height, width], and the padding is taken off the output.
Tensor transposed_convolution(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                              const ConvolutionOptions& = {});

/// x [batch, in] times the transpose of weight [out, in], plus bias. It runs as a 1x1 convolution.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

struct Int8Parameters {
  Tensor weight;  // Whole numbers from -127 to 127.
  Tensor steps;   // What a weight of 1 stands for, in each output channel.
  Tensor bias;    // May be absent.
  /// If set, the input is rounded to it and multiplied in integers, and the bias counts in whole products.
  std::optional<kernels::ByteGrid> input;
};

/// The convolution, plain or transposed, that made `layer`, with other parameters. It has no gradient.
Tensor in_int8(const Tensor& layer, const Int8Parameters&);

/// For expansions: `y * scale + shift`, per channel, with the scale moved into the weights of the convolution that
/// `y` was expanded from. Absent if `y` is something else.
Tensor fold_into_convolution(const Tensor& y, const Tensor& scale, const Tensor& shift, const Expansion&);

}  // namespace shohin
