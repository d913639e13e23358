// Convolution and pooling, in two dimensions.
#include "shohin/nn/onnx/operators.h"
#include "shohin/ops/convolution.h"
#include "shohin/ops/pooling.h"

namespace shohin::onnx {
namespace {

constexpr Index kLargestSetting = 1 << 14;  // Keeps the arithmetic on sizes far from overflow.

Shape settings(Call& call, std::string_view name, const Shape& otherwise, Index least) {
  auto values = call.get<Shape>(name, otherwise);
  const auto in_range = [&](Index value) { return value >= least && value <= kLargestSetting; };
  if (values.size() == otherwise.size() && std::ranges::all_of(values, in_range)) return values;
  throw InputError("'{}' takes {} values from {} to {}, not {}", name, otherwise.size(), least, kLargestSetting,
                   to_string(values));
}

Pair pair_of(const Shape& values) { return {values[0], values[1]}; }

/// The attributes that all these operators share. Each list is for the height, then the width.
struct Window {
  enum Automatic : std::uint8_t { kNotSet, kValid, kSameUpper, kSameLower };

  Tensor x;
  Shape kernel, strides, dilations, pads;
  Automatic automatic;

  /// Convolutions have a weight, which gives the kernel's size.
  explicit Window(Call& call, const Tensor& weight = {})
      : x(call.tensor(0)),
        automatic(static_cast<Automatic>(call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}))) {
    if (x.rank() != 4)
      throw InputError("Shohin has windows in two dimensions, and its input is {}", to_string(x.shape()));
    const Shape own = weight ? Shape{weight.size(2), weight.size(3)} : Shape{0, 0};
    kernel = settings(call, "kernel_shape", own, 1);
    if (weight && kernel != own) throw InputError("its kernel_shape is not its weight's");
    strides = settings(call, "strides", {1, 1}, 1);
    dilations = settings(call, "dilations", {1, 1}, 1);
    pads = settings(call, "pads", {0, 0, 0, 0}, 0);
    if (automatic != kNotSet && pads != Shape(4)) throw InputError("it has both pads and auto_pad");
  }

  Index size(int axis) const { return x.size(2 + axis); }
  Index extent(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  bool keeps_size() const { return automatic >= kSameUpper; }
  Padding given_padding() const { return {pads[0], pads[1], pads[2], pads[3]}; }

  void share_out(int axis, Index total) {
    pads[axis] = std::max<Index>(0, automatic == kSameUpper ? total / 2 : total - total / 2);
    pads[axis + 2] = total - pads[axis];
  }

  /// For windows that slide over the input.
  Padding padding() {
    for (int axis = 0; axis < 2 && keeps_size(); ++axis) {
      const Index last_start = (size(axis) - 1) / strides[axis] * strides[axis];
      share_out(axis, std::max<Index>(0, last_start + extent(axis) - size(axis)));
    }
    return given_padding();
  }
};

Tensor bias_of(Call& call) { return call.has(2) ? call.tensor(2) : Tensor(); }

Tensors conv(Call& call) {
  const Tensor weight = call.tensor(1);
  Window w(call, weight);
  return {convolution(w.x, weight, bias_of(call),
                      {pair_of(w.strides), w.padding(), pair_of(w.dilations), call.get<Index>("group", 1)})};
}

Tensors conv_transpose(Call& call) {
  const Tensor weight = call.tensor(1);
  Window w(call, weight);
  const Shape extra = settings(call, "output_padding", {0, 0}, 0);
  Shape wanted;
  if (w.keeps_size()) wanted = {w.size(0) * w.strides[0], w.size(1) * w.strides[1]};
  if (call.has("output_shape")) wanted = settings(call, "output_shape", {0, 0}, 1);
  for (int axis = 0; axis < 2; ++axis) {
    const Index full = (w.size(axis) - 1) * w.strides[axis] + w.extent(axis) + extra[axis];
    if (!wanted.empty()) w.share_out(axis, full - wanted[axis]);
    w.pads[axis + 2] -= extra[axis];
  }
  return {transposed_convolution(
      w.x, weight, bias_of(call),
      {pair_of(w.strides), w.given_padding(), pair_of(w.dilations), call.get<Index>("group", 1)})};
}

Pooling pooling_of(Call& call) {
  Window w(call);
  const bool round_up = call.flag("ceil_mode");
  // Runtimes disagree on what this means.
  if (round_up && w.automatic == Window::kValid) throw InputError("ceil_mode is not supported with auto_pad = 'VALID'");
  return {.kernel = pair_of(w.kernel),
          .stride = pair_of(w.strides),
          .padding = w.padding(),
          .dilation = pair_of(w.dilations),
          .round_up = round_up && !w.keeps_size()};
}

Tensors maximum_pooling(Call& call) {
  call.ignore("storage_order");  // It concerns the indices, which are refused.
  return {max_pool(call.tensor(0), pooling_of(call))};
}

Tensors average_pooling(Call& call) {
  Pooling pooling = pooling_of(call);
  pooling.count_padding = call.flag("count_include_pad");
  return {average_pool(call.tensor(0), pooling)};
}

}  // namespace

Operators window_operators() {
  return {{"AveragePool", average_pooling},
          {"Conv", conv},
          {"ConvTranspose", conv_transpose},
          {"MaxPool", maximum_pooling}};
}

}  // namespace shohin::onnx
