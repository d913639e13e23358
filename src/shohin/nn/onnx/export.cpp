#include "shohin/nn/onnx/export.h"

#include <unordered_map>

#include "shohin/core/error.h"
#include "shohin/core/op.h"
#include "shohin/nn/onnx/qdq.h"

namespace shohin::onnx {
namespace {

constexpr Index kUsualOpset = 17;           // The newest that most runtimes and converters read.
constexpr Index kDilatedAverageOpset = 19;  // The first whose AveragePool has dilations.

using ValueNames = std::unordered_map<const Node*, std::string>;

/// A node as its rule sees it.
struct Layer {
  const Node& node;
  const ValueNames& names;
  Attributes attributes = node.op->attributes().value();

  std::string_view op() const { return node.op->name(); }
  const std::string& input(std::size_t i) const { return names.at(&node.inputs[i].node()); }
  /// Those that are present.
  Names inputs() const {
    Names present;
    for (std::size_t i = 0; i < node.inputs.size() && node.inputs[i]; ++i) present.push_back(input(i));
    return present;
  }
  Shape list(const char* key) const { return {attributes.at(key).begin(), attributes.at(key).end()}; }
  Index whole(const char* key) const { return list(key)[0]; }
  float real(const char* key) const { return static_cast<float>(attributes.at(key)[0]); }
  bool flag(const char* key) const { return attributes.contains(key) && whole(key) != 0; }
  bool is_dilated() const { return attributes.contains("dilation") && list("dilation") != Shape{1, 1}; }
};

using Word = const char*;  // The operator, or for a pad its mode.

std::string plain(Writer& w, const Layer& l, Word type) { return w.add(type, l.inputs()); }
std::string along_axis(Writer& w, const Layer& l, Word type) {
  return w.add(type, l.inputs(), {{"axis", l.whole("axis")}});
}
std::string unchanged(Writer& /*w*/, const Layer& l, Word /*type*/) { return l.input(0); }
std::string relu6(Writer& w, const Layer& l, Word type) { return w.add(type, {l.input(0), w.scalar(0), w.scalar(6)}); }
std::string silu(Writer& w, const Layer& l, Word type) { return w.add(type, {l.input(0), plain(w, l, "Sigmoid")}); }
std::string equal(Writer& w, const Layer& l, Word type) {
  return w.add("Cast", {plain(w, l, type)}, {{"to", Index{1}}});
}
std::string to_shape(Writer& w, const Layer& l, Word type) {
  return w.add(type, {l.input(0), w.wholes(l.list("shape"))});
}
std::string transpose(Writer& w, const Layer& l, Word type) {
  return w.add(type, l.inputs(), {{"perm", l.list("order")}});
}

std::string matmul(Writer& w, const Layer& l, Word type) {
  return w.add(type, l.inputs(), {{"transA", l.whole("transpose_a")}, {"transB", l.whole("transpose_b")}});
}

std::string batch_norm(Writer& w, const Layer& l, Word type) {
  return w.add(type, l.inputs(), {{"epsilon", l.real("epsilon")}, {"momentum", 1 - l.real("momentum")}});
}

/// Pads the height and the width. Negative amounts crop.
std::string pad_image(Writer& w, const std::string& x, const Shape& amounts) {
  return amounts == Shape(4)
             ? x
             : w.add("Pad", {x, w.wholes({0, 0, amounts[0], amounts[1], 0, 0, amounts[2], amounts[3]})});
}

/// ONNX's pads cannot be negative, so that part of the padding is kept apart.
struct ConvolutionSettings {
  AttributeMap attributes;
  Shape negative;

  explicit ConvolutionSettings(const Layer& l) {
    Shape pads = l.list("padding");
    for (Index& amount : pads) amount -= negative.emplace_back(std::min<Index>(amount, 0));
    const Tensor& weight = l.node.inputs[1];
    attributes = {{"kernel_shape", Shape{weight.size(2), weight.size(3)}},
                  {"strides", l.list("stride")},
                  {"dilations", l.list("dilation")},
                  {"pads", pads},
                  {"group", l.whole("groups")}};
  }
};

/// The input, the weight and perhaps the bias. An int8 layer's are in the QDQ form.
Names operands(Writer& w, const Layer& l) {
  Names inputs = l.inputs();
  if (!l.op().starts_with("int8")) return inputs;
  inputs.resize(std::min<std::size_t>(inputs.size(), 3));
  if (l.attributes.contains("step")) inputs[0] = through_bytes(w, inputs[0], l.real("step"), l.whole("zero"));
  inputs[1] = dequantized_weight(w, l.node);
  return inputs;
}

std::string convolution(Writer& w, const Layer& l, Word type) {
  const ConvolutionSettings settings(l);
  Names inputs = operands(w, l);
  inputs[0] = pad_image(w, inputs[0], settings.negative);
  return w.add(type, inputs, settings.attributes);
}

std::string transposed_convolution(Writer& w, const Layer& l, Word type) {
  auto [attributes, extra] = ConvolutionSettings(l);
  for (Index& amount : extra) amount = -amount;
  const Shape stride = l.list("stride");
  const Names inputs = operands(w, l);
  if (extra[0] == 0 && extra[1] == 0 && extra[2] < stride[0] && extra[3] < stride[1]) {
    attributes["output_padding"] = Shape{extra[2], extra[3]};
    return w.add(type, inputs, attributes);
  }
  const std::string y = pad_image(w, w.add(type, {inputs[0], inputs[1]}, attributes), extra);
  return inputs.size() < 3 ? y : w.add("Add", {y, w.add("Reshape", {l.input(2), w.wholes({-1, 1, 1})})});
}

std::string pool(Writer& w, const Layer& l, Word type) {
  AttributeMap attributes{{"kernel_shape", l.list("kernel")},
                          {"strides", l.list("stride")},
                          {"pads", l.list("padding")},
                          {"ceil_mode", Index{l.flag("round_up")}}};
  if (l.is_dilated()) attributes["dilations"] = l.list("dilation");
  if (l.op() == "average_pool") attributes["count_include_pad"] = Index{l.flag("count_padding")};
  return w.add(type, l.inputs(), attributes);
}

std::string reduce(Writer& w, const Layer& l, Word type) {
  Names inputs = l.inputs();
  AttributeMap attributes{{"keepdims", Index{l.flag("keep_axes")}}};
  const Shape axes = l.list("axes");
  const bool axes_are_input = l.op() == "sum" || w.opset() >= 18;
  if (!axes.empty() && axes_are_input) inputs.push_back(w.wholes(axes));
  if (!axes.empty() && !axes_are_input) attributes["axes"] = axes;
  return w.add(type, inputs, attributes);
}

/// `linear` is a 1x1 convolution between reshapes. Other tools expect a Gemm.
std::string reshape(Writer& w, const Layer& l, Word type) {
  const Node& source = l.node.inputs[0].node();
  const auto is_matrix = [&](std::size_t i) {
    const Node& factor = source.inputs[i].node();
    return factor.op && factor.op->name() == "reshape" && factor.inputs[0].rank() == 2 &&
           Layer{factor, l.names}.list("shape") == Shape{0, 0, 1, 1};
  };
  const bool is_linear = l.list("shape") == Shape{0, 0} && source.op && source.op->name() == "convolution" &&
                         is_matrix(0) && is_matrix(1) && Layer{source, l.names}.whole("groups") == 1 &&
                         Layer{source, l.names}.list("padding") == Shape(4);
  if (!is_linear) return to_shape(w, l, type);
  Names inputs = Layer{source, l.names}.inputs();
  for (std::size_t i = 0; i < 2; ++i) inputs[i] = Layer{source.inputs[i].node(), l.names}.input(0);
  return w.add("Gemm", inputs, {{"transB", Index{1}}});
}

std::string slice(Writer& w, const Layer& l, Word type) {
  Names inputs = l.inputs();
  for (const char* key : {"start", "stop", "axis", "step"}) inputs.push_back(w.wholes(l.list(key)));
  return w.add(type, inputs);
}

std::string pad(Writer& w, const Layer& l, Word mode) {
  const Tensor& x = l.node.inputs[0];
  const Index axis = x.checked_axis(l.whole("axis"));
  Shape amounts(2 * x.rank());
  amounts[axis] = l.whole("before");
  amounts[x.rank() + axis] = l.whole("after");
  return w.add("Pad", {l.input(0), w.wholes(amounts)}, {{"mode", mode}});
}

std::string resize(Writer& w, const Layer& l, Word type) {
  const AttributeMap nearest{
      {"mode", "nearest"}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}};
  const AttributeMap linear{{"mode", "linear"},
                            {"coordinate_transformation_mode", l.flag("corners") ? "align_corners" : "half_pixel"}};
  const Shape size = l.list("size");
  Names inputs{l.input(0), "", ""};
  if (l.op() == "upsample") {
    inputs[2] =
        w.initializer("", {.shape = {4}, .reals = {1, 1, static_cast<float>(size[0]), static_cast<float>(size[1])}});
  } else {
    const std::string kept = w.add("Shape", l.inputs(), {{"end", Index{2}}});
    inputs.push_back(w.add("Concat", {kept, w.wholes(size)}, {{"axis", Index{0}}}));
  }
  return w.add(type, inputs, l.flag("bilinear") ? linear : nearest);
}

struct Rule {
  std::string_view op;
  Word type;
  std::string (*write)(Writer&, const Layer&, Word) = plain;
};

constexpr Rule kRules[] = {{"abs", "Abs"},
                           {"add", "Add"},
                           {"average_pool", "AveragePool", pool},
                           {"batch_norm", "BatchNormalization", batch_norm},
                           {"broadcast_to", "Expand", to_shape},
                           {"concat", "Concat", along_axis},
                           {"convolution", "Conv", convolution},
                           {"divide", "Div"},
                           {"dropout", "", unchanged},
                           {"edge_pad", "edge", pad},
                           {"equal", "Equal", equal},
                           {"erf", "Erf"},
                           {"exp", "Exp"},
                           {"int8_convolution", "Conv", convolution},
                           {"int8_transposed_convolution", "ConvTranspose", transposed_convolution},
                           {"log", "Log"},
                           {"log_softmax", "LogSoftmax", along_axis},
                           {"matmul", "Gemm", matmul},
                           {"max", "ReduceMax", reduce},
                           {"max_pool", "MaxPool", pool},
                           {"maximum", "Max"},
                           {"mean", "ReduceMean", reduce},
                           {"minimum", "Min"},
                           {"multiply", "Mul"},
                           {"pad", "constant", pad},
                           {"reflect_pad", "reflect", pad},
                           {"relu", "Relu"},
                           {"relu6", "Clip", relu6},
                           {"reshape", "Reshape", reshape},
                           {"resize", "Resize", resize},
                           {"sigmoid", "Sigmoid"},
                           {"silu", "Mul", silu},
                           {"slice", "Slice", slice},
                           {"softmax", "Softmax", along_axis},
                           {"softplus", "Softplus"},
                           {"sqrt", "Sqrt"},
                           {"subtract", "Sub"},
                           {"sum", "ReduceSum", reduce},
                           {"tanh", "Tanh"},
                           {"transpose", "Transpose", transpose},
                           {"transposed_convolution", "ConvTranspose", transposed_convolution},
                           {"upsample", "Resize", resize}};

Port batch_port(const std::string& name, Shape shape) {
  if (!shape.empty()) shape[0] = kDynamic;
  return {name, shape};
}

std::string write(Writer& writer, const Tensor& t, const ValueNames& names) {
  const Node& node = t.node();
  if (const auto p = Parameter::from(t))
    return writer.initializer(p->name(), {.shape = p->shape(), .reals = p->read()});
  if (!node.op) throw InputError("the graph reads '{}', which is not among its inputs", node.name);
  if (std::ranges::count(kRules, node.op->name(), &Rule::op) == 0)
    throw InputError("the op {} cannot be exported", node.op->name());
  const Rule& rule = *std::ranges::find(kRules, node.op->name(), &Rule::op);
  writer.start_layer(node.name);
  return rule.write(writer, {node, names}, rule.type);
}

}  // namespace

File export_network(const Graph& graph, const Names& outputs) {
  File file{.opset = kUsualOpset};
  ValueNames names;
  for (const Tensor& in : graph.inputs)
    file.inputs.push_back(batch_port(names[&in.node()] = in.node().name, in.shape()));
  for (std::size_t i = 0; i < outputs.size(); ++i)
    file.outputs.push_back(batch_port(outputs[i], graph.outputs.at(i).shape()));
  const Tensors nodes = ancestors(graph.outputs, [&](const Node& node) { return names.contains(&node); });
  for (const Tensor& t : nodes) {
    const auto& op = t.node().op;
    if (op && op->name() == "average_pool" && Layer{t.node(), names}.is_dilated()) file.opset = kDilatedAverageOpset;
  }

  Writer writer(std::move(file));
  for (const Tensor& t : nodes) names[&t.node()] = write(writer, t, names);
  Names results;
  for (const Tensor& t : graph.outputs) results.push_back(names.at(&t.node()));
  return std::move(writer).finish(results);
}

}  // namespace shohin::onnx
