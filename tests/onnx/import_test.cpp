#include "shohin/nn/onnx/import.h"

#include "shohin/model/summary.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/nn/onnx/writer.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using onnx::File;
using onnx::Writer;

/// A file from "x" to what `body` returns.
File file_of(const Shape& declared, const std::function<std::string(Writer&)>& body, Index opset = 17) {
  Writer writer({.opset = opset, .inputs = {{"x", declared}}, .outputs = {{"y"}}});
  const std::string result = body(writer);
  return std::move(writer).finish({result});
}

std::string index(Writer& w, Index value) { return w.initializer("", {.type = onnx::Type::whole, .wholes = {value}}); }

std::vector<std::string_view> ops_of(const Graph& graph) {
  std::vector<std::string_view> ops;
  for (const Tensor& t : ancestors(graph.outputs)) {
    if (t.node().op) ops.push_back(t.node().op->name());
  }
  return ops;
}

Floats run(const Graph& graph, const Shape& shape, const Floats& values) {
  return eval(graph({constant(shape, values)})[0]);
}

Model load(const File& file, std::optional<ImageSize> size = {}) {
  const ScratchFolder folder;
  return load_onnx(folder.write("net.onnx", as_text(encode(file))), size);
}

TEST_CASE("a channel shuffle that was exported for one image is right for three") {
  const File file = file_of({1, 4, 1, 1}, [](Writer& w) {
    const std::string groups = w.add("Reshape", {"x", w.wholes({1, 2, 2, 1, 1})});
    return w.add("Reshape", {w.add("Transpose", {groups}, {{"perm", Shape{0, 2, 1, 3, 4}}}), w.wholes({1, -1})});
  });
  CHECK(run(load(file).network, {3, 4, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}) ==
        Floats{0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11});
}

TEST_CASE("sizes that a graph computes are folded, and leave the batch free") {
  const File file = file_of({onnx::kDynamic, 4, onnx::kDynamic, onnx::kDynamic}, [](Writer& w) {
    const auto size = [&](Index axis) {
      return w.add("Unsqueeze", {w.add("Gather", {w.add("Shape", {"x"}), index(w, axis)}), w.wholes({0})});
    };
    const std::string half = w.add("Div", {w.add("Add", {size(1), index(w, 1)}), index(w, 2)});
    const std::string part = w.add("Slice", {"x", half, w.wholes({std::numeric_limits<Index>::max()}), w.wholes({1})});
    return w.add("Reshape", {part, w.add("Concat", {size(0), w.wholes({-1})}, {{"axis", Index{0}}})});
  });
  check_refused([&] { load(file); }, "give --size");
  const Graph network = load(file, ImageSize{1, 1}).network;
  CHECK(ops_of(network) == std::vector<std::string_view>{"slice", "reshape"});
  CHECK(run(network, {2, 4, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7}) == Floats{2, 3, 6, 7});
}

TEST_CASE("padding that a graph computes in floats, as timm's TensorFlow ports do, is folded") {
  const File file = file_of({1, 1, 1, 1}, [](Writer& w) {
    const std::string halves =
        w.add("Div", {w.initializer("", {.shape = {8}, .reals = {-3, 0, 0, 1, 0, 0, 0, 9}}), w.scalar(2)});
    const std::string amounts = w.add("Clip", {w.add("Ceil", {halves}), w.scalar(0), w.scalar(2)});
    return w.add("Pad", {"x", w.add("Cast", {amounts}, {{"to", Index{7}}})});
  });
  CHECK(run(load(file).network, {1, 1, 1, 1}, {5}) == Floats{0, 5, 0, 0});
}

TEST_CASE("a gate that is expanded to its maps leaves the batch free") {
  const File file = file_of({1, 1, 1, 2}, [](Writer& w) {
    return w.add("Sub", {"x", w.add("Expand", {w.add("GlobalAveragePool", {"x"}), w.add("Shape", {"x"})})});
  });
  CHECK(run(load(file).network, {2, 1, 1, 2}, {0, 2, 10, 20}) == Floats{-1, 1, -5, 5});
}

TEST_CASE("a network that mixes the images of a batch is refused as a model") {
  const std::vector<onnx::Operation> mixers{{"Softmax", {"x"}, {"y"}, {{"axis", Index{0}}}},
                                            {"ReduceMean", {"x"}, {"y"}, {{"axes", Shape{0}}}},
                                            {"Concat", {"x", "x"}, {"y"}, {{"axis", Index{0}}}},
                                            {"Transpose", {"x"}, {"y"}, {{"perm", Shape{1, 0, 2, 3}}}},
                                            {"Flatten", {"x"}, {"y"}, {{"axis", Index{3}}}}};
  for (const onnx::Operation& mixer : mixers) {
    const File file{.inputs = {{"x", Shape{1, 1, 2, 2}}}, .outputs = {{"y"}}, .operations = {mixer}};
    check_refused([&] { load(file); }, fmt::format("node 'y' ({}): it mixes the images", mixer.type));
    CHECK(import_for(file, {{"x", {{1, 1, 2, 2}, Floats(4)}}}).outputs.size() == 1);
  }
}

TEST_CASE("the usual spellings of SiLU and ReLU6 become one op each") {
  const File file = file_of({1, 1, 1, 1}, [](Writer& w) {
    return w.add("Clip", {w.add("Mul", {w.add("Sigmoid", {"x"}), "x"}), w.scalar(0), w.scalar(6)});
  });
  CHECK(ops_of(load(file).network) == std::vector<std::string_view>{"silu", "relu6"});
}

TEST_CASE("a block that works with its channels last needs no transpose") {
  const File file = file_of({1, 2, 1, 2}, [](Writer& w) {
    const auto vector = [&](float a, float b) { return w.initializer("v", {.shape = {2}, .reals = {a, b}}); };
    std::string x = w.add("Transpose", {"x"}, {{"perm", Shape{0, 2, 3, 1}}});
    x = w.add("LayerNormalization", {x, vector(1, 2), vector(0, 1)}, {{"epsilon", 1e-12F}});
    x = w.add("MatMul", {x, w.initializer("w", {.shape = {2, 2}, .reals = {1, 2, 3, 4}})});
    x = w.add("Relu", {w.add("Add", {vector(10, -9), x})});
    return w.add("Transpose", {x}, {{"perm", Shape{0, 3, 1, 2}}});
  });
  const Graph network = load(file).network;
  CHECK(std::ranges::count(ops_of(network), "transpose") == 0);
  // The two pixels are normalised to (-1, 3) and (1, -1).
  CHECK(error_of(run(network, {1, 2, 1, 2}, {0, 7, 4, 1}), Floats{18, 8, 1, 0}) < 1e-6);
}

TEST_CASE("both forms of Gelu have their published values") {
  for (const auto& [form, at_one] : {std::pair("none", 0.8413447F), std::pair("tanh", 0.8411920F)}) {
    const File file{20, {{"x", Shape{1, 1, 1, 2}}}, {{"y"}}, {{"Gelu", {"x"}, {"y"}, {{"approximate", form}}}}};
    CHECK(error_of(run(load(file).network, {1, 1, 1, 2}, {1, -1}), Floats{at_one, at_one - 1}) < 1e-6);
  }
}

TEST_CASE("equal vectors that an exporter merged are separate weights, and a lone number is none") {
  const File file = file_of({1, 2, 1, 1}, [](Writer& w) {
    const std::string ones = w.initializer("ones", {.shape = {2}, .reals = {1, 1}});
    return w.add("Mul", {w.add("BatchNormalization", {"x", ones, ones, ones, ones}), w.scalar(2)});
  });
  CHECK(summarise(load(file).network.outputs).total.params == 4);
}

TEST_CASE("another tool's classifier gets numbered classes, gives logits, and has no normalisation") {
  const auto ending_in = [](const char* type) {
    return load(file_of({1, 3, 1, 1}, [&](Writer& w) { return w.add(type, {w.add("Flatten", {"x"})}); }));
  };
  const Model model = ending_in("Softmax");
  CHECK(model.tasks[0].classes == std::vector<std::string>{"0", "1", "2"});
  CHECK(run(model.network, {1, 3, 1, 1}, {1, 2, 3}) == Floats{1, 2, 3});
  CHECK(model.preprocessing.normalisation.mean.empty());
  CHECK(ending_in("Sigmoid").tasks[0].kind == Task::Kind::tensor);
}

TEST_CASE("what Shohin lacks is refused with the name of the node") {
  const auto refused = [](const onnx::Operation& operation, std::string_view words, Index opset = 17) {
    const File file{opset, {{"x", Shape{1, 1, 4, 4}}}, {{"y"}}, {operation}};
    check_refused([&] { load(file); }, words);
  };
  refused({"LSTM", {"x"}, {"y"}, {}, "memory"}, "no operator LSTM (node 'memory')");
  refused({"Relu", {"x"}, {"y"}, {{"alpha", 0.5F}}, "a"}, "node 'a' (Relu): its attribute 'alpha' is not supported");
  refused({"Relu", {"x", "x"}, {"y"}, {}, "a"}, "node 'a' (Relu): its input 'x' is not supported");
  refused({"Relu", {"z"}, {"y"}}, "reads 'z', which nothing before it makes");
  refused({"Relu", {"x"}, {"y"}}, "opset 99", 99);
  refused({"LeakyRelu", {"x"}, {"y"}, {{"alpha", "half"}}}, "'alpha' has the wrong type");
  refused({"Pad", {"x"}, {"y"}, {{"mode", "wrap"}}}, "mode = 'wrap' is not supported");
  refused({"Reshape", {"x", "x"}, {"y"}}, "depends on the data");
  refused({"MaxPool", {"x"}, {"z", "y"}, {{"kernel_shape", Shape{2, 2}}}}, "its output 'y' is not supported");
  refused({"MaxPool", {"x"}, {"y"}, {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{0, 1}}}}, "'strides' takes");
}

TEST_CASE("a small file cannot ask for a huge constant") {
  const File file = file_of({1, 1, 1, 1}, [](Writer& w) {
    return w.add("Add", {"x", w.add("ConstantOfShape", {w.wholes({40'000, 40'000})})});
  });
  check_refused([&] { load(file); }, "out of proportion");
}

TEST_CASE("a weight that is quantised by channel in the graph, as after such training, is rounded once") {
  const File file = file_of({1, 2, 1, 1}, [](Writer& w) {
    const std::string steps = w.initializer("", {.shape = {2}, .reals = {0.5, 0.01F}});
    const std::string zeros = w.add(
        "Identity",
        {w.initializer("", {.type = onnx::Type::whole, .shape = {2}, .wholes = {0, 0}, .width = onnx::Width::int8})});
    const std::string weight = w.initializer("", {.shape = {2, 2, 1, 1}, .reals = {1.25, -0.8F, 5, -5}});
    const onnx::AttributeMap by_rows{{"axis", Index{0}}, {"block_size", Index{0}}};
    const std::string bytes = w.add("QuantizeLinear", {weight, steps, zeros}, by_rows);
    return w.add("Conv", {"x", w.add("DequantizeLinear", {bytes, steps, zeros}, by_rows)});
  });
  CHECK(error_of(run(load(file).network, {1, 2, 1, 1}, {1, 10}), Floats{1 - 10, 1.27F - 12.8F}) < 1e-6);
}

TEST_CASE("a graph with too many nodes is refused") {
  const File file = file_of({1, 1, 1, 1}, [](Writer& w) {
    std::string x = "x";
    for (int i = 0; i <= onnx::kMostNodes; ++i) x = w.add("Relu", {x});
    return x;
  });
  check_refused([&] { load(file); }, "limit of 50000 nodes");
}

}  // namespace
}  // namespace shohin::test
