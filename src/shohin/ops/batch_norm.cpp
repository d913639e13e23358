// Batch norm has no pass of its own over a tensor. It expands into reductions, which join the kernel before
// it, a few numbers per channel, and an affine map, which joins the kernels after it. Its gradient does the same.
// With fixed statistics the map is folded into the weights of the convolution before it.
#include "shohin/ops/batch_norm.h"

#include "shohin/ops/chains.h"
#include "shohin/ops/convolution.h"
#include "shohin/ops/effects.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/per_channel.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

bool uses_batch_statistics(const Tensor& running_mean, const Expansion& expansion) {
  return expansion.options().mode == Mode::training && !Parameter::from(running_mean).value().frozen();
}

/// From mean, variance, gamma and beta to inverse_std, centre, scale and shift.
class Coefficients final : public Op {
 public:
  explicit Coefficients(float epsilon) : epsilon_(epsilon) {}

  std::string_view name() const override { return "norm_coefficients"; }
  std::vector<Shape> infer(const Tensors& inputs) const override { return std::vector(4, inputs[0].shape()); }
  void emit(Launch& l) const override {
    l.add(l.device().backend().prepare(kernels::NormCoefficients{l.input_layout(0).size(), epsilon_, l.input(0),
                                                                 l.input(1), l.input(2), l.input(3), l.output(0),
                                                                 l.output(1), l.output(2), l.output(3)}));
  }

 private:
  float epsilon_;
};

/// From inverse_std, centre, scale and the two sums to slope and intercept.
class GradientCoefficients final : public Op {
 public:
  explicit GradientCoefficients(Index count) : count_(count) {}

  std::string_view name() const override { return "norm_gradient"; }
  std::vector<Shape> infer(const Tensors& inputs) const override { return std::vector(2, inputs[0].shape()); }
  void emit(Launch& l) const override {
    l.add(l.device().training_backend().prepare(kernels::NormGradient{l.input_layout(0).size(), count_, l.input(0),
                                                                      l.input(1), l.input(2), l.input(3), l.input(4),
                                                                      l.output(0), l.output(1)}));
  }

 private:
  Index count_;
};

/// Gives the gradients of x, gamma and beta.
class BatchNormGradient final : public Op {
 public:
  enum Input : std::uint8_t { kGradient, kX, kRunningMean, kInverseStd, kCentre, kScale };

  std::string_view name() const override { return "batch_norm_gradient"; }
  std::vector<Shape> infer(const Tensors& in) const override {
    return {in[kX].shape(), in[kScale].shape(), in[kScale].shape()};
  }

  Tensors expand(const Tensors& in, Expansion& expansion) const override {
    const Tensor& g = in[kGradient];
    const ChannelSums sums = channel_sums(g, channel_affine(in[kX], in[kInverseStd], in[kCentre]));
    if (!uses_batch_statistics(in[kRunningMean], expansion))
      return {channel_affine(g, in[kScale], {}), sums.weighted, sums.plain};
    const Tensor slope = record<GradientCoefficients>(
        {in[kInverseStd], in[kCentre], in[kScale], sums.plain, sums.weighted}, g.elements() / g.size(1));
    return {channel_affine(g, in[kScale], {}) + channel_affine(in[kX], slope, slope.sibling(1)), sums.weighted,
            sums.plain};
  }
};

/// Its outputs after the first, inverse_std, centre and scale, serve the gradient.
class BatchNorm final : public SavedOp {
 public:
  using SavedOp::SavedOp;
  enum Input : std::uint8_t { kX, kGamma, kBeta, kMean, kVariance, kInputs };

  std::vector<Shape> infer(const Tensors& in) const override {
    check_inputs(in, kInputs, kInputs);
    const Shape per_channel{in[kX].size(1)};
    for (const Input i : {kGamma, kBeta, kMean, kVariance}) {
      if (in[i].shape() != per_channel) {
        throw InputError("batch_norm: an input of shape {} needs parameters of shape {}, not {}",
                         to_string(in[kX].shape()), to_string(per_channel), to_string(in[i].shape()));
      }
    }
    if (!Parameter::from(in[kMean]) || !Parameter::from(in[kVariance]))
      throw InputError("batch_norm: the running statistics must be parameters");
    if (number("epsilon") <= 0 || number("momentum") < 0 || number("momentum") > 1) {
      throw InputError("batch_norm: epsilon must be positive, and the momentum from 0 to 1");
    }
    return {in[kX].shape(), per_channel, per_channel, per_channel};
  }

  Tensors expand(const Tensors& in, Expansion& expansion) const override {
    ChannelMoments moments{in[kMean], in[kVariance]};
    if (uses_batch_statistics(in[kMean], expansion)) {
      moments = channel_moments(in[kX]);
      track(in, moments, expansion);
    }
    const Tensors c =
        outputs_of(record<Coefficients>({moments.mean, moments.variance, in[kGamma], in[kBeta]}, number("epsilon")));
    const bool folds =
        expansion.options().fuse && !uses_batch_statistics(in[kMean], expansion) && expansion.is_only_reader_of(kX);
    const Tensor folded = folds ? fold_into_convolution(in[kX], c[2], c[3], expansion) : Tensor();
    return {folded ? folded : channel_affine(in[kX], c[2], c[3]), c[0], c[1], c[2]};
  }

  Tensors gradient(const Backward& b) const override {
    const Tensors out = outputs_of(b.output);
    return outputs_of(record<BatchNormGradient>({b.gradient, b.inputs[kX], b.inputs[kMean], out[1], out[2], out[3]}));
  }

 private:
  void track(const Tensors& in, const ChannelMoments& moments, Expansion& expansion) const {
    const Index count = in[kX].elements() / in[kX].size(1);
    if (count == 1)
      throw InputError(
          "batch_norm: the shape {} has one value a channel, which cannot be normalised; train with a larger batch or "
          "size",
          to_string(in[kX].shape()));
    const float momentum = expansion.options().restart_statistics ? 1 : static_cast<float>(number("momentum"));
    const float unbiased = static_cast<float>(count) / static_cast<float>(count - 1);
    const Tensor keep = scalar(1 - momentum);
    expansion.add_effect(blend(Parameter::from(in[kMean]).value(), keep, moments.mean, scalar(momentum)));
    expansion.add_effect(
        blend(Parameter::from(in[kVariance]).value(), keep, moments.variance, scalar(momentum * unbiased)));
  }
};

constexpr auto kBatchNorm = OpType::of<BatchNorm>("batch_norm");

}  // namespace

OpTypes batch_norm_ops() { return {kBatchNorm}; }

Tensor batch_norm(const Tensor& x, const BatchNormParameters& p, const BatchNormOptions& options) {
  return kBatchNorm({x, p.gamma, p.beta, p.mean, p.variance},
                    {{"epsilon", numbers(options.epsilon)}, {"momentum", numbers(options.momentum)}});
}

}  // namespace shohin
