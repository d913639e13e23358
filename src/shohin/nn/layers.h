// Layers: ops together with their parameters. Weights start uniform in ±1 / sqrt(fan-in), as in PyTorch.
#pragma once

#include "shohin/nn/scope.h"
#include "shohin/ops/ops.h"

namespace shohin {

struct ConvOptions {
  Pair kernel = 1;
  Pair stride = 1;
  Pair dilation = 1;
  /// Unless given, whatever makes the output's size the input's divided by the stride, rounded up.
  /// For a transposed layer, times the stride.
  std::optional<Padding> padding;
  Index groups = 1;
  bool bias = false;
};

Tensor conv(const Scope&, const Tensor& x, Index out_channels, const ConvOptions& = {});
Tensor depthwise(const Scope&, const Tensor& x, ConvOptions = {.kernel = 3});
Tensor transposed_conv(const Scope&, const Tensor& x, Index out_channels, const ConvOptions& = {});
/// With a bias.
Tensor linear(const Scope&, const Tensor& x, Index out_features);
Tensor batch_norm(const Scope&, const Tensor& x, const BatchNormOptions& = {});
Tensor dropout(const Scope&, const Tensor& x, float rate);

/// A convolution in `scope / "conv"` and a batch norm in `scope / "bn"`.
Tensor conv_bn(const Scope&, const Tensor& x, Index out_channels, const ConvOptions& = {});

}  // namespace shohin
