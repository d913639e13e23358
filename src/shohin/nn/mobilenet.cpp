#include "shohin/nn/mobilenet.h"

#include "shohin/nn/parts.h"

namespace shohin {
namespace {

struct Block {
  Index channels, stride;
};

constexpr Block kBlocks[] = {{64, 1},  {128, 2}, {128, 1}, {256, 2}, {256, 1},  {512, 2}, {512, 1},
                             {512, 1}, {512, 1}, {512, 1}, {512, 1}, {1024, 2}, {1024, 1}};
constexpr Index kDecoderChannels[] = {512, 256, 128, 64, 32};

Tensor trunk(const Scope& s, Tensor x, double width) {
  x = relu6(conv_bn(s / "stem", x, scaled(32, width), {.kernel = 3, .stride = 2}));
  for (Index i = 0; const Block& block : kBlocks) {
    const Scope b = s / "block" / ++i;
    x = relu6(conv_bn(b / "dw", x, x.size(1), {.kernel = 3, .stride = block.stride, .groups = x.size(1)}));
    x = relu6(conv_bn(b / "pw", x, scaled(block.channels, width)));
  }
  return x;
}

}  // namespace

Tensor mobilenet(const Scope& s, const Tensor& images, Index classes, double width) {
  return classifier(s / "head", trunk(s, images, width), classes);
}

Tensor mobilenet_dense(const Scope& s, const Tensor& images, Index channels, double width) {
  Tensor x = trunk(s, images, width);
  for (Index i = 0; const Index out : kDecoderChannels) {
    x = relu(transposed_conv(s / "up" / ++i, x, scaled(out, width), {.kernel = 3, .stride = 2, .bias = true}));
  }
  return dense_head(s / "head", x, channels, images);
}

}  // namespace shohin
