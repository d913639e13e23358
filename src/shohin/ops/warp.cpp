#include "shohin/ops/warp.h"

#include <optional>

#include "shohin/core/error.h"
#include "shohin/ops/chains.h"

namespace shohin {
namespace {

static_assert(kWarpSettings == Index{kernels::kWarpSettings} && kSceneSettings == Index{kernels::kSceneSettings});

class Warp final : public Op {
 public:
  /// Labels have no normalisation.
  explicit Warp(std::optional<Normalisation> normalisation) : normalisation_(std::move(normalisation)) {}

  std::string_view name() const override { return "warp"; }

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 2, 4);
    Shape in = inputs[0].shape();
    if (inputs[2] && !in.empty()) in[0] = inputs[2].elements();
    if (in.size() != 4 || in[3] > kernels::kMaxImageChannels || inputs[1].shape() != Shape{in[0], kWarpSettings} ||
        (inputs[3] && inputs[3].shape() != Shape{in[0], kSceneSettings})) {
      throw InputError("warp: pixels of shape {} and settings of shape {} do not suit it", to_string(in),
                       to_string(inputs[1].shape()));
    }
    if (normalisation_ && (std::ssize(normalisation_->mean) != in[3] || std::ssize(normalisation_->std) != in[3])) {
      throw InputError("warp: {} channels need as many means and standard deviations", in[3]);
    }
    return {{in[0], in[3], in[1], in[2]}};
  }

  Traits traits() const override { return {.byte_inputs = 1}; }

  void emit(Launch& l) const override {
    const Shape& out = l.node().shapes[0];
    kernels::Warp warp{out[0],     Layout(out, l.device().lanes()).lanes,
                       out[1],     out[2],
                       out[3],     l.input<std::uint8_t>(0),
                       l.input(1), {},
                       {},         l.output(0)};
    warp.picks = l.input(2);
    warp.scenes = l.input(3);
    warp.images = l.node().inputs[0].size(0);
    warp.nearest = !normalisation_;
    for (Index c = 0; c < warp.channels; ++c) {
      const auto [scale, shift] = normalisation_ ? normalisation_->of_bytes(c) : Normalisation::Map{1, 0};
      warp.scale[c] = scale;
      warp.shift[c] = shift;
    }
    l.add(l.device().backend().prepare(warp));
  }

 private:
  std::optional<Normalisation> normalisation_;
};

}  // namespace

Tensor warp(const Tensor& pixels, const Tensor& settings, const Normalisation& normalisation, const Tensor& picks,
            const Tensor& scenes) {
  return record<Warp>({pixels, settings, picks, scenes}, normalisation);
}

Tensor warp_labels(const Tensor& bytes, const Tensor& settings, const Tensor& picks) {
  return record<Warp>({bytes, settings, picks, {}}, std::nullopt);
}

}  // namespace shohin
