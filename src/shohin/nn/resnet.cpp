#include "shohin/nn/resnet.h"

#include "shohin/nn/parts.h"

namespace shohin {
namespace {

Tensor basic_block(const Scope& s, const Tensor& x, Index channels, Index stride) {
  Tensor y = relu(batch_norm(s / "bn1", conv(s / "conv1", x, channels, {.kernel = 3, .stride = stride})));
  y = batch_norm(s / "bn2", conv(s / "conv2", y, channels, {.kernel = 3}));
  if (y.shape() == x.shape() && stride == 1) return relu(y + x);
  return relu(y + batch_norm(s / "downsample" / 1, conv(s / "downsample" / 0, x, channels, {.stride = stride})));
}

}  // namespace

Tensor resnet9(const Scope& s, const Tensor& images, Index classes, double width) {
  const auto layer = [&](const Scope& scope, const Tensor& x, Index channels) {
    return relu(conv_bn(scope, x, scaled(channels, width), {.kernel = 3}));
  };
  const auto residual = [&](const Scope& scope, const Tensor& x, Index channels) {
    return x + layer(scope / 2, layer(scope / 1, x, channels), channels);
  };
  Tensor x = layer(s / "stem", images, 64);
  x = residual(s / "residual1", max_pool(layer(s / "down1", x, 128)), 128);
  x = max_pool(layer(s / "down2", x, 256));
  x = residual(s / "residual3", max_pool(layer(s / "down3", x, 512)), 512);
  return classifier(s / "head", x, classes);
}

Tensor resnet18(const Scope& s, const Tensor& images, Index classes, double width) {
  Tensor x = relu(batch_norm(s / "bn1", conv(s / "conv1", images, scaled(64, width), {.kernel = 7, .stride = 2})));
  x = max_pool(x, {.kernel = 3, .stride = 2, .padding = 1});
  for (int stage = 1; stage <= 4; ++stage) {
    const Scope layer = s / ("layer" + std::to_string(stage));
    const Index channels = scaled(32 << stage, width);
    x = basic_block(layer / 1, basic_block(layer / 0, x, channels, stage == 1 ? 1 : 2), channels, 1);
  }
  return classifier(s / "fc", x, classes);
}

}  // namespace shohin
