#include "shohin/nn/onnx/qdq.h"

#include "shohin/core/error.h"
#include "shohin/core/op.h"
#include "shohin/core/parameter.h"

namespace shohin::onnx {
namespace {

/// Weights are unsigned, since on x86 without VNNI ONNX Runtime lets products with signed ones saturate.
constexpr int kWeightZero = 128;

std::vector<float> values_of(const Tensor& t) {
  if (const std::optional<Parameter> p = Parameter::from(t)) return p->read();
  throw InputError("an int8 layer can be exported only if its weights and steps are parameters");
}

}  // namespace

std::string through_bytes(Writer& w, const std::string& x, float step, Index zero) {
  const std::string scale = w.scalar(step);
  const std::string point = w.initializer("", {.type = Type::whole, .wholes = {zero}, .width = Width::uint8});
  return w.add("DequantizeLinear", {w.add("QuantizeLinear", {x, scale, point}), scale, point});
}

std::string dequantized_weight(Writer& w, const Node& layer) {
  const Shape& shape = layer.inputs[1].shape();
  const std::vector<float> steps = values_of(layer.inputs[3]);
  const Shape channels{std::ssize(steps)};
  const bool transposed = layer.op->name().ends_with("transposed_convolution");
  const Index groups = transposed ? channels[0] / shape[1] : 1;
  Constant weight{.type = Type::whole, .shape = shape, .width = Width::uint8};
  for (const float value : values_of(layer.inputs[1])) weight.push_back(value + kWeightZero);

  // Scales lie along one axis. So a transposed layer with groups is stored as [out, in / groups], and turned after.
  const Index taps = shape[2] * shape[3];
  const Index sources = shape[0] / groups;
  if (groups > 1) {
    const std::vector<Index> rows = weight.wholes;
    weight.shape = {channels[0], sources, shape[2], shape[3]};
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const Index source = i / taps / shape[1];
      const Index target = source / sources * shape[1] + i / taps % shape[1];
      weight.wholes[(target * sources + source % sources) * taps + i % taps] = rows[i];
    }
  }
  std::string floats = w.add("DequantizeLinear",
                             {w.initializer(layer.inputs[1].node().name + ".quantized", weight),
                              w.initializer("", {.shape = channels, .reals = steps}),
                              w.initializer("", {.type = Type::whole,
                                                 .shape = channels,
                                                 .wholes = Shape(steps.size(), kWeightZero),
                                                 .width = Width::uint8})},
                             {{"axis", Index{transposed && groups == 1 ? 1 : 0}}});
  if (groups == 1) return floats;
  floats = w.add("Reshape", {floats, w.wholes({groups, shape[1], sources, taps})});
  return w.add("Reshape", {w.add("Transpose", {floats}, {{"perm", Shape{0, 2, 1, 3}}}), w.wholes(shape)});
}

}  // namespace shohin::onnx
