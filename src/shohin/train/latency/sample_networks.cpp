#include "shohin/train/latency/sample_networks.h"

#include <cmath>

#include "shohin/core/op.h"
#include "shohin/model/merge_branches.h"
#include "shohin/nn/cell_network.h"
#include "shohin/nn/detection/baselines.h"
#include "shohin/nn/detection/yolo_nas.h"
#include "shohin/nn/parts.h"

namespace shohin {
namespace {

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.integer(0, std::ssize(choices) - 1)];
}

/// A multiple of `grain`, with each octave as likely as another.
Index spread(Random& random, double least, double most, Index grain) {
  const double value = least * std::pow(most / least, random.uniform());
  return std::max<Index>(1, std::lround(value / static_cast<double>(grain))) * grain;
}

Tensor random_cells(const Scope& s, const Tensor& images, Random& random) {
  const char* const genotype =
      one_of(random, {"mild", "mild", "moderate", "aggressive", "darts", "pc-darts", "nasnet", "amoebanet"});
  Composition composition{};
  const Index channels = spread(random, 4, 40, 4);
  for (int block = 0; block < 3; ++block) {
    composition.widths[block] =
        spread(random, 0.7 * static_cast<double>(channels << block), 1.4 * static_cast<double>(channels << block), 4);
    composition.depths[block] = random.integer(0, 4);
  }
  return cell_network(s, images, 10, built_in_genotype(genotype).value(), composition);
}

class Stack {
 public:
  explicit Stack(Random& random) : random_(random) {}

  Tensor record(const Scope& s, const Tensor& images) {
    constexpr Index kWidest = 1024;
    const auto grain = one_of<Index>(random_, {1, 4, 8, 8, 16, 16});
    Index channels = spread(random_, 4, 64, grain);
    const bool is_large = images.size(2) > 48;
    Tensor x = layer(s / "stem", images, channels,
                     {.kernel = is_large ? one_of(random_, {3, 3, 3, 6, 7}) : 3, .stride = is_large ? 2 : 1});
    const Index stages = random_.integer(3, 4);
    for (Index stage = 0; stage < stages && x.size(2) >= 2 && x.size(3) >= 2; ++stage) {
      channels = std::min(
          kWidest, spread(random_, 1.4 * static_cast<double>(channels), 2.4 * static_cast<double>(channels), grain));
      for (Index i = 0, blocks = random_.integer(1, 4); i < blocks; ++i)
        x = block(s / stage / i, x, channels, i == 0 ? 2 : 1);
    }
    if (random_.integer(0, 3) > 0) return classifier(s / "head", x, spread(random_, 2, 1000, 1));
    for (Index stage = 0; stage < stages; ++stage) x = enlarged(s / "up" / stage, x);
    return x;
  }

 private:
  Tensor layer(const Scope& s, const Tensor& x, Index channels, const ConvOptions& options = {}) const {
    return activation_(conv_bn(s, x, channels, options));
  }

  Tensor spatial(const Scope& s, const Tensor& x, Index stride) {
    return layer(s, x, x.size(1), {.kernel = one_of(random_, {3, 3, 3, 5}), .stride = stride, .groups = x.size(1)});
  }

  Tensor block(const Scope& s, const Tensor& x, Index channels, Index stride) {
    const auto residual = [&](const Tensor& y) { return y.shape() == x.shape() ? x + y : y; };
    const Index half = std::max<Index>(1, channels / 2);
    switch (style_) {
      case 0: return layer(s / "pw", spatial(s / "dw", x, stride), channels);
      case 1: {
        Tensor wide = spatial(s / "dw", layer(s / "in", x, x.size(1) * random_.integer(2, 6)), stride);
        if (random_.integer(0, 3) == 0) {
          const Tensor squeezed = relu(conv(s / "squeeze", mean(wide, {.axes = {2, 3}, .keep_axes = true}), half));
          wide = wide * sigmoid(conv(s / "excite", squeezed, wide.size(1)));
        }
        return residual(conv_bn(s / "out", wide, half));
      }
      case 2: {
        const Tensor y =
            conv_bn(s / 2, layer(s / 1, x, channels, {.kernel = 3, .stride = stride}), channels, {.kernel = 3});
        return activation_(y + (stride == 1 ? x : conv_bn(s / "skip", x, channels, {.stride = stride})));
      }
      case 3:
        return stride == 1 ? layer(s, x, channels, {.kernel = 3}) : max_pool(layer(s, x, channels, {.kernel = 3}));
      default: {
        if (stride > 1) return layer(s, x, channels, {.kernel = 3, .stride = stride});
        const Tensor y = layer(s / "in", x, half);
        const Tensor inner = random_.integer(0, 3) > 0 ? y + layer(s / "mix", y, half, {.kernel = 3})
                                                       : max_pool(y, {.kernel = 5, .stride = 1, .padding = 2});
        return layer(s / "out", concat({inner, layer(s / "side", x, half)}), channels);
      }
    }
  }

  Tensor enlarged(const Scope& s, const Tensor& x) {
    const Index channels = std::max<Index>(1, x.size(1) / 2);
    if (random_.coin())
      return activation_(transposed_conv(s, x, channels, {.kernel = random_.integer(2, 3), .stride = 2, .bias = true}));
    return upsample(layer(s, x, channels), 2, random_.coin() ? Interpolation::nearest : Interpolation::bilinear);
  }

  Random& random_;
  Index style_ = random_.integer(0, 4);
  Tensor (*activation_)(const Tensor&) = one_of(random_, {relu, relu, relu6, silu});
};

Graph dense_network(Random& random) {
  if (random.integer(0, 9) == 0) {
    const Tensor images = input("images", {1, 3, spread(random, 64, 384, 32), spread(random, 64, 384, 32)});
    const auto detector = one_of(random, {yolo_nas_n, yolo_nas_n, yolov8n, yolov5n});
    const Index classes = spread(random, 1, 80, 1);
    return {{images}, {detector(Scope(), images, classes, static_cast<double>(spread(random, 15, 130, 1)) / 100)}};
  }
  const bool has_cells = random.integer(0, 2) == 0;
  const Index height = has_cells ? spread(random, 20, 80, one_of<Index>(random, {4, 16, 32}))
                                 : spread(random, 24, 320, one_of<Index>(random, {8, 32}));
  const Index width = random.integer(0, 3) > 0 ? height : height / 3 * 4;
  const Tensor images = input("images", {1, one_of<Index>(random, {1, 3, 3, 3}), height, width});
  return {{images}, {has_cells ? random_cells(Scope(), images, random) : Stack(random).record(Scope(), images)}};
}

/// The layers' shares differ, as after a search.
void prune(const Graph& network, Random& random) {
  const auto typical = static_cast<float>(spread(random, 3, 25, 1)) / 100;
  for (const Parameter& p : network.parameters()) {
    if (p.rank() < 2) continue;
    std::vector<float> mask = random.uniforms(p.elements(), 0, 1);
    const float keep = typical * static_cast<float>(spread(random, 5, 20, 1)) / 10;
    for (float& kept : mask) kept = kept < keep ? 1 : 0;
    p.set_mask(std::move(mask));
  }
}

/// Only the time counts, so batch norms are dropped and not folded.
Graph quantized(const Graph& network) {
  return {network.inputs, network(network.inputs, [](const Tensor& /*original*/, const Tensor& copy) {
            const Tensors& in = copy.node().inputs;
            const std::string_view op = copy.node().op->name();
            if (op == "batch_norm" && in[0].node().op && in[0].node().op->name().starts_with("int8")) return in[0];
            if (!op.ends_with("convolution")) return copy;
            return in_int8(copy, {in[1], Parameter::filled("", {copy.size(1)}, 0.01F), {}, {{0.05F, 0}}});
          })};
}

}  // namespace

Graph random_network(Random& random) {
  const Index form = random.integer(0, 7);
  if (form > 1) return dense_network(random);
  const Graph network = with_branches_merged(dense_network(random));
  if (form == 0) prune(network, random);
  return form == 0 ? network : quantized(network);
}

}  // namespace shohin
