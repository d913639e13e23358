#include "shohin/nn/layers.h"

#include <cmath>

#include "shohin/core/error.h"

namespace shohin {
namespace {

struct Weights {
  Tensor weight, bias;

  Weights(const Scope& s, const Shape& shape, Index biases) {
    check_shape(shape, s.path());
    const float bound = 1 / std::sqrt(static_cast<float>(elements(std::span(shape).subspan(1))));
    weight = s.uniform("weight", shape, bound);
    if (biases > 0) bias = s.uniform("bias", {biases}, bound);
  }
};

/// The padding that keeps the size at stride 1. An odd amount puts the extra at the end.
Padding same_padding(const ConvOptions& o) {
  const Index y = (o.kernel.y - 1) * o.dilation.y;
  const Index x = (o.kernel.x - 1) * o.dilation.x;
  return {y / 2, x / 2, y - y / 2, x - x / 2};
}

Index per_group(const Scope& s, Index channels, Index groups) {
  if (groups < 1 || channels % groups != 0)
    throw InputError("{}: {} channels do not divide into {} groups", s.path(), channels, groups);
  return channels / groups;
}

}  // namespace

Tensor conv(const Scope& s, const Tensor& x, Index out_channels, const ConvOptions& o) {
  const Weights w(s, {out_channels, per_group(s, x.size(1), o.groups), o.kernel.y, o.kernel.x},
                  o.bias ? out_channels : 0);
  return named(convolution(x, w.weight, w.bias, {o.stride, o.padding.value_or(same_padding(o)), o.dilation, o.groups}),
               s.path());
}

Tensor depthwise(const Scope& s, const Tensor& x, ConvOptions options) {
  options.groups = x.size(1);
  return conv(s, x, x.size(1), options);
}

Tensor transposed_conv(const Scope& s, const Tensor& x, Index out_channels, const ConvOptions& o) {
  const Weights w(s, {x.size(1), per_group(s, out_channels, o.groups), o.kernel.y, o.kernel.x},
                  o.bias ? out_channels : 0);
  Padding padding = same_padding(o);
  padding.bottom -= o.stride.y - 1;
  padding.right -= o.stride.x - 1;
  return named(
      transposed_convolution(x, w.weight, w.bias, {o.stride, o.padding.value_or(padding), o.dilation, o.groups}),
      s.path());
}

Tensor linear(const Scope& s, const Tensor& x, Index out_features) {
  const Weights w(s, {out_features, x.size(-1)}, out_features);
  Tensor y = linear(x, w.weight, w.bias);
  named(y.node().inputs[0], s.path());  // The convolution, of which `y` is a reshaped view.
  return y;
}

Tensor batch_norm(const Scope& s, const Tensor& x, const BatchNormOptions& options) {
  const Shape shape{x.size(1)};
  const BatchNormParameters parameters{s.filled("weight", shape, 1), s.filled("bias", shape, 0),
                                       s.filled("running_mean", shape, 0, Parameter::Kind::state),
                                       s.filled("running_var", shape, 1, Parameter::Kind::state)};
  return named(batch_norm(x, parameters, options), s.path());
}

Tensor dropout(const Scope& s, const Tensor& x, float rate) {
  return named(dropout(x, rate, static_cast<std::int32_t>(digest(s.path()) >> 33)), s.path());
}

Tensor conv_bn(const Scope& s, const Tensor& x, Index out_channels, const ConvOptions& options) {
  return batch_norm(s / "bn", conv(s / "conv", x, out_channels, options));
}

}  // namespace shohin
