// Resize has dozens of ways to place its samples. A node is accepted if its samples fall where those of one of
// Shohin's interpolations do, whatever it calls them.
#include "shohin/ops/resize.h"

#include "shohin/nn/onnx/operators.h"

namespace shohin::onnx {
namespace {

constexpr double kLargestSide = 1 << 16;

struct Side {
  Index in, out;
  double exact;  // The input times the scale, of which `out` is the floor.
};

class Sampling {
 public:
  explicit Sampling(Call& call) : linear_(call.choice("mode", {"nearest", "linear"}) == 1) {
    if (call.opset() < 11) return;
    placing_ = static_cast<Placing>(call.choice("coordinate_transformation_mode",
                                                {"half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"}));
    rounding_ = static_cast<Rounding>(
        call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    call.choice("keep_aspect_ratio_policy", {"stretch"});
    call.require("antialias", 0);
    call.require("exclude_outside", 0);
    // These serve the modes that are refused.
    call.ignore("cubic_coeff_a");
    call.ignore("extrapolation_value");
    call.ignore(1);
  }

  bool matches(Interpolation how, const Side& side) const {
    for (Index i = 0; i < side.out; ++i) {
      if (std::abs(position(i, side) - source_position(how, i, side.out, side.in)) > 1e-7) return false;
    }
    return true;
  }

 private:
  enum Placing : std::uint8_t { kHalfPixel, kPytorchHalfPixel, kAsymmetric, kAlignCorners };
  enum Rounding : std::uint8_t { kHalfDown, kHalfUp, kDown, kUp };

  double position(Index index, const Side& side) const {
    const auto i = static_cast<double>(index);
    const auto in = static_cast<double>(side.in);
    double at = placing_ == kAsymmetric ? i * in / side.exact : (i + 0.5) * in / side.exact - 0.5;
    if (side.out == 1 && (placing_ == kPytorchHalfPixel || placing_ == kAlignCorners)) return 0;
    if (placing_ == kAlignCorners) at = i * (in - 1) / (side.exact - 1);
    const std::array rounded{std::ceil(at - 0.5), std::floor(at + 0.5), std::floor(at), std::ceil(at)};
    return std::clamp(linear_ ? at : rounded.at(rounding_), 0.0, in - 1);
  }

  bool linear_;
  Placing placing_ = kAsymmetric;
  Rounding rounding_ = kDown;
};

/// The height and the width.
std::array<Side, 2> sides_of(Call& call, const Tensor& x) {
  if (call.opset() < 9) throw InputError("Shohin reads it from opset 9 on");
  if (call.has("axes")) throw InputError("its attribute 'axes' is not supported; give all four scales or sizes");
  const Index scales = call.opset() < 11 ? 1 : 2;
  const bool by_scales = call.has(scales) && call.known(scales).size() > 0;
  const Constant& target = call.known(by_scales ? scales : 3);
  if (x.rank() != 4 || target.size() != 4) throw InputError("Shohin resizes images, not {}", to_string(x.shape()));
  std::array<Side, 4> sides{};
  for (Index axis = 0; axis < 4; ++axis) {
    // In float32, where 3 times a third is 1.
    const double exact = by_scales ? static_cast<float>(x.size(axis)) * static_cast<float>(target[axis]) : target[axis];
    if (!(exact >= 1 && exact <= kLargestSide)) throw InputError("it would give an axis of {}", exact);
    sides.at(axis) = {x.size(axis), static_cast<Index>(exact), exact};
    if (axis < 2 && exact != static_cast<double>(x.size(axis)))
      throw InputError("Shohin resizes the height and the width only");
    if (call.opset() < 11 && exact < static_cast<double>(x.size(axis)))
      throw InputError("shrinking needs opset 11 or later");
  }
  return {sides[2], sides[3]};
}

Tensors resample(Call& call) {
  const Tensor x = call.tensor(0);
  const Sampling sampling(call);
  const auto [rows, columns] = sides_of(call, x);
  for (const Interpolation how : {Interpolation::nearest, Interpolation::bilinear, Interpolation::corners}) {
    if (!sampling.matches(how, rows) || !sampling.matches(how, columns)) continue;
    if (rows.out % rows.in != 0 || columns.out % columns.in != 0) return {resize(x, {rows.out, columns.out}, how)};
    return {upsample(x, {rows.out / rows.in, columns.out / columns.in}, how)};
  }
  throw InputError(
      "Shohin cannot place its samples; it has nearest with asymmetric and floor, and linear with half_pixel or "
      "align_corners, to sizes or by scales that give whole sizes");
}

}  // namespace

Operators resize_operators() { return {{"Resize", resample}, {"Upsample", resample}}; }

}  // namespace shohin::onnx
