#include "shohin/ops/convolution.h"

#include "shohin/ops/chains.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/integers.h"
#include "shohin/ops/per_channel.h"
#include "shohin/ops/rearrange.h"
#include "shohin/ops/registry.h"
#include "shohin/ops/sparsity.h"

namespace shohin {
namespace {

using Geometry = kernels::ConvolutionGeometry;
using Pattern = std::shared_ptr<const kernels::SparsePattern>;

Shape weight_shape(const Geometry& g) {
  return {g.coarse_channels, g.fine_channels / g.groups, g.y.kernel, g.x.kernel};
}

Shape target_shape(const Geometry& g) {
  return g.transposed ? Shape{g.batch, g.fine_channels, g.y.fine, g.x.fine}
                      : Shape{g.batch, g.coarse_channels, g.y.coarse, g.x.coarse};
}

Geometry reversed(Geometry g) {
  g.transposed = !g.transposed;
  return g;
}

Geometry on_device(Geometry g, const Tensor& source, const Device& device) {
  g.rectified = is_rectified(source);
  g.lanes = Layout(target_shape(g), device.lanes()).lanes;
  g.weight_lanes = Layout(weight_shape(g), device.lanes()).lanes;
  return g;
}

/// A node of its own, so that weights which do not change are packed once. Its second input, a scale, may be absent.
class PackWeights final : public Op {
 public:
  PackWeights(const Geometry& geometry, const Device& device)
      : geometry_(geometry), size_(device.backend().packed_size(geometry)) {}

  std::string_view name() const override { return "pack_weights"; }
  std::vector<Shape> infer(const Tensors& /*inputs*/) const override { return {{size_}}; }
  void emit(Launch& l) const override {
    l.add(l.device().backend().prepare(kernels::WeightPacking{geometry_, l.input(0), l.input(1), l.output(0)}));
  }

 private:
  Geometry geometry_;
  Index size_;
};

/// The primitive. With packed weights it gives the convolution of its source, and with a companion the
/// gradient of the weights; with both it gives both, in that order.
class Convolve final : public Op {
 public:
  enum Input : std::uint8_t { kSource, kPacked, kCompanion };

  Convolve(const Geometry& geometry, bool convolves, bool correlates, Pattern pattern = nullptr)
      : geometry_(geometry), convolves_(convolves), correlates_(correlates), pattern_(std::move(pattern)) {}

  static Tensors make(const Geometry& logical, const Tensor& source, const Tensor& weight, const Tensor& companion,
                      const Device& device, const Tensor& scale = {}, const Pattern& pattern = nullptr) {
    Geometry geometry = on_device(logical, source, device);
    geometry.pattern = pattern.get();
    const Tensor packed = weight ? record<PackWeights>({weight, scale}, geometry, device) : Tensor();
    return outputs_of(record<Convolve>({source, packed, companion}, geometry, bool{weight}, bool{companion}, pattern));
  }

  /// `y` with scaled weights, if it is a lone convolution with unscaled ones.
  static Tensor scaled(const Tensor& y, const Tensor& scale, const Device& device) {
    const auto* op = dynamic_cast<const Convolve*>(y.node().op.get());
    if (!op || op->correlates_) return {};
    const Tensors& packing = y.node().inputs[kPacked].node().inputs;
    return packing[1] ? Tensor()
                      : make(op->geometry_, y.node().inputs[kSource], packing[0], {}, device, scale, op->pattern_)[0];
  }

  /// `y`, or a second computation of it if that is better than keeping the first.
  static Tensor for_gradient(const Tensor& y, const Device& device) {
    const auto* op = y ? dynamic_cast<const Convolve*>(y.node().op.get()) : nullptr;
    if (!op || op->correlates_ || !device.training_backend().recomputes(op->geometry_)) return y;
    return named(record(y.node().op, y.node().inputs), y.node().name);
  }

  std::string_view name() const override {
    if (pattern_) return "convolve_sparse";
    return !correlates_ ? "convolve" : convolves_ ? "convolve_and_correlate" : "correlate";
  }
  Index macs(const Node& node) const override { return geometry_.macs() * std::ssize(node.shapes); }

  std::vector<Shape> infer(const Tensors& /*inputs*/) const override {
    std::vector<Shape> shapes;
    if (convolves_) shapes.push_back(target_shape(geometry_));
    if (correlates_) shapes.push_back(weight_shape(geometry_));
    return shapes;
  }

  Traits traits() const override {
    // A sparse layer copies its source for each tap, and would compute a chain as often.
    return {.chained = pattern_ && !is_pointwise(geometry_) ? 0 : 1U << kSource | 1U << kCompanion,
            .overwritable = convolves_ ? 1U << kCompanion : 0,
            .has_epilogue = convolves_};
  }

  void emit(Launch& l) const override {
    const kernels::Convolution convolution{geometry_, source_of(l, kSource), l.input(kPacked),
                                           convolves_ ? sink_of(l) : kernels::Sink{}};
    if (!correlates_) return l.add(l.device().backend().prepare(convolution));
    l.add(l.device().training_backend().prepare(
        kernels::ConvolutionGradient{convolution, source_of(l, kCompanion), l.output(convolves_ ? 1 : 0)}));
  }

 private:
  Geometry geometry_;
  bool convolves_, correlates_;
  Pattern pattern_;  // That the geometry points to, here and in the packing.
};

/// From the output's gradient, the weight and the input to the gradients of input and weight.
/// The weight is absent if the input needs no gradient, and the other way round.
class ConvolutionGradient final : public Op {
 public:
  enum Input : std::uint8_t { kGradient, kWeight, kX };

  explicit ConvolutionGradient(const Geometry& forward) : forward_(forward) {}

  std::string_view name() const override { return "convolution_gradient"; }
  std::vector<Shape> infer(const Tensors& in) const override {
    return Convolve(reversed(forward_), bool{in[kWeight]}, bool{in[kX]}).infer(in);
  }

  Tensors expand(const Tensors& in, Expansion& expansion) const override {
    const Device& device = expansion.device();
    const Tensor x = Convolve::for_gradient(in[kX], device);
    const auto backwards = [&](const Tensor& companion) {
      return Convolve::make(reversed(forward_), in[kGradient], in[kWeight], companion, device);
    };
    // The weight gradient alone may pad either side. A first layer's input has few channels, and a ReLU's many zeros.
    const auto forwards = [&] { return Convolve::make(forward_, x, {}, in[kGradient], device)[0]; };
    if (!in[kWeight]) return {forwards()};
    if (!x || !device.training_backend().gains_from_zero_inputs(on_device(forward_, x, device))) return backwards(x);
    const Tensor weight_gradient = forwards();  // First, because the other may overwrite the input.
    return {backwards({})[0], weight_gradient};
  }

 private:
  Geometry forward_;
};

class Convolution final : public SavedOp {
 public:
  using SavedOp::SavedOp;
  enum Input : std::uint8_t { kX, kWeight, kBias, kSteps };

  std::vector<Shape> infer(const Tensors& in) const override {
    check_inputs(in, 2, is_int8() ? 4 : 3);
    const Shape shape = target_shape(geometry(in));
    if (const Tensor b = bias(in); b && b.shape() != Shape{shape[1]}) {
      throw InputError("{}: {} output channels do not suit a bias of shape {}", name(), shape[1], to_string(b.shape()));
    }
    if (is_int8() && (in.size() <= kSteps || !in[kSteps] || in[kSteps].shape() != Shape{shape[1]}))
      throw InputError("{}: it needs a step for each of its {} output channels", name(), shape[1]);
    if (grid() && in[kWeight].elements() / shape[1] > kernels::kLargestFanIn)
      throw InputError("{}: an output may have at most {} weights", name(), kernels::kLargestFanIn);
    return {shape};
  }

  Index macs(const Node& node) const override { return geometry(node.inputs).macs(); }

  Tensors expand(const Tensors& in, Expansion& expansion) const override {
    const Device& device = expansion.device();
    const Geometry g = on_device(geometry(in), in[kX], device);
    const std::optional<kernels::ByteGrid> bytes = grid();
    if (bytes && device.backend().integers()) return {convolve_integers(g, target_shape(g), in, *bytes, device)};
    const Tensor x = bytes ? steps_on_grid(in[kX], *bytes) * bytes->step : in[kX];
    const Tensor y = Convolve::make(g, x, in[kWeight], {}, device, is_int8() ? in[kSteps] : Tensor(),
                                    sparse_pattern(g, in[kWeight], expansion))[0];
    return {bias(in) ? channel_affine(y, {}, bias(in)) : y};
  }

  Tensors gradient(const Backward& b) const override {
    if (is_int8()) throw InputError("a quantised model cannot be trained; use the one that it was made from");
    const Tensor bias_gradient = bias(b.inputs) ? channel_sums(b.gradient).plain : Tensor();
    if (!b.needed[kX] && !b.needed[kWeight]) return {{}, {}, bias_gradient};
    const Tensors gradients = outputs_of(record<ConvolutionGradient>(
        {b.gradient, b.needed[kX] ? b.inputs[kWeight] : Tensor(), b.needed[kWeight] ? b.inputs[kX] : Tensor()},
        geometry(b.inputs)));
    return {gradients.front(), gradients.back(), bias_gradient};
  }

 private:
  static Tensor bias(const Tensors& in) { return in.size() > kBias ? in[kBias] : Tensor(); }
  bool is_transposed() const { return name().ends_with("transposed_convolution"); }
  bool is_int8() const { return name().starts_with("int8"); }

  std::optional<kernels::ByteGrid> grid() const {
    if (!is_int8() || !has("step")) return std::nullopt;
    if (!(number("step") > 1e-30 && number("step") < 1e30) || integer("zero", 0) > 255)
      throw InputError("{}: the step must be positive, and the zero a byte", name());
    return {{static_cast<float>(number("step")), static_cast<int>(integer("zero"))}};
  }

  kernels::ConvolutionAxis axis(const Tensors& in, Index index) const {
    const Index size = in[kX].size(index);
    const auto padding = tuple<4>("padding");
    kernels::ConvolutionAxis a{size,
                               size,
                               in[kWeight].size(index),
                               tuple<2>("stride", 1)[index - 2],
                               tuple<2>("dilation", 1)[index - 2],
                               padding[index - 2]};
    const Index extent = (a.kernel - 1) * a.dilation + 1;
    if (std::max(extent, a.stride) > kLargestWindow)
      throw InputError("{}: a window or stride may be at most {}", name(), kLargestWindow);
    if (is_transposed()) {
      a.fine = (size - 1) * a.stride + extent - a.padding - padding[index];
    } else {
      a.coarse = window_count(a.padding + size + padding[index], extent, a.stride);
    }
    if (std::min(a.fine, a.coarse) < 1) {
      throw InputError("{}: an input of shape {} is too small for a weight of shape {}", name(),
                       to_string(in[kX].shape()), to_string(in[kWeight].shape()));
    }
    return a;
  }

  Geometry geometry(const Tensors& in) const {
    const Tensor& x = in[kX];
    const Tensor& weight = in[kWeight];
    check_rank(x, 4, "input");
    check_rank(weight, 4, "weight");
    const Index groups = integer("groups", 1);
    if (weight.size(0) % groups != 0 || x.size(1) != (is_transposed() ? weight.size(0) : weight.size(1) * groups)) {
      throw InputError("{}: an input of shape {} does not suit a weight of shape {} in {} group(s)", name(),
                       to_string(x.shape()), to_string(weight.shape()), groups);
    }
    return {.batch = x.size(0),
            .groups = groups,
            .fine_channels = weight.size(1) * groups,
            .coarse_channels = weight.size(0),
            .y = axis(in, 2),
            .x = axis(in, 3),
            .transposed = is_transposed()};
  }

  static constexpr Index kLargestWindow = 1024;  // Keeps the offsets within a tile to 32 bits.
};

constexpr auto kConvolution = OpType::of<Convolution>("convolution");
constexpr auto kTransposedConvolution = OpType::of<Convolution>("transposed_convolution");
constexpr auto kInt8Convolution = OpType::of<Convolution>("int8_convolution");
constexpr auto kInt8TransposedConvolution = OpType::of<Convolution>("int8_transposed_convolution");

Attributes attributes_of(const ConvolutionOptions& o) {
  return {{"stride", numbers(o.stride.y, o.stride.x)},
          {"padding", numbers(o.padding.top, o.padding.left, o.padding.bottom, o.padding.right)},
          {"dilation", numbers(o.dilation.y, o.dilation.x)},
          {"groups", numbers(o.groups)}};
}

}  // namespace

OpTypes convolution_ops() {
  return {kConvolution, kTransposedConvolution, kInt8Convolution, kInt8TransposedConvolution};
}

Tensor convolution(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvolutionOptions& options) {
  return kConvolution({x, weight, bias}, attributes_of(options));
}

Tensor transposed_convolution(const Tensor& x, const Tensor& weight, const Tensor& bias,
                              const ConvolutionOptions& options) {
  return kTransposedConvolution({x, weight, bias}, attributes_of(options));
}

Tensor in_int8(const Tensor& layer, const Int8Parameters& p) {
  const Node& node = layer.node();
  if (!made_by(layer, {kConvolution.name, kTransposedConvolution.name}))
    throw InputError("in_int8: the tensor does not come from a convolution");
  Attributes attributes = node.op->attributes().value();
  if (p.input) attributes.insert({{"step", numbers(p.input->step)}, {"zero", numbers(p.input->zero)}});
  const OpType& type = node.op->name() == kConvolution.name ? kInt8Convolution : kInt8TransposedConvolution;
  return named(type({node.inputs[0], p.weight, p.bias, p.steps}, attributes), node.name);
}

Tensor fold_into_convolution(const Tensor& y, const Tensor& scale, const Tensor& shift, const Expansion& expansion) {
  const Node& node = y.node();
  const bool biased = node.op && node.op->traits().role == Traits::Role::affine && !node.inputs[1];
  const Tensor product = Convolve::scaled(biased ? node.inputs[0] : y, scale, expansion.device());
  return product ? channel_affine(product, {}, biased ? node.inputs[2] * scale + shift : shift) : Tensor();
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() != 2 || weight.rank() != 2 || x.size(1) != weight.size(1)) {
    throw InputError("linear: an input of shape {} does not suit a weight of shape {}", to_string(x.shape()),
                     to_string(weight.shape()));
  }
  const Tensor y = convolution(reshape(x, {0, 0, 1, 1}), reshape(weight, {0, 0, 1, 1}), bias);
  return reshape(y, {0, 0});
}

}  // namespace shohin
