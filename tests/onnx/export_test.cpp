// Import is checked against ONNX's own cases, so what comes back from it unchanged was exported rightly.
#include "shohin/nn/onnx/export.h"

#include <set>

#include "shohin/datasets/readers/readers.h"
#include "shohin/nn/onnx/import.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/ops.h"
#include "shohin/ops/registry.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

Tensor int8_form(const Tensor& layer, Random& random) {
  const Tensor& original = layer.node().inputs[1];
  Floats weights(original.elements());
  for (float& weight : weights) weight = static_cast<float>(random.integer(-127, 127));
  return in_int8(layer, {constant(original.shape(), weights),
                         random_parameter(random, {layer.size(1)}, 0.001F, 0.01F),
                         {},
                         {{0.007F, 100}}});
}

/// Every saved op, on an input of [3, 4, 7, 8].
Tensors every_op(const Tensor& x) {
  Random random(0, "weights");
  const auto weight = [&](const Shape& shape) { return random_parameter(random, shape, 0.1F, 1); };
  const Tensor kernel = weight({4, 2, 3, 2});
  const Tensor flat = reshape(x, {0, -1});
  const Pooling overhanging{.kernel = 3, .stride = 2, .padding = 1, .count_padding = true, .round_up = true};
  Tensors all{x,
              relu(x) + relu6(x * 9) - silu(x) * sigmoid(x) / softplus(x),
              exp(x) + log(sqrt(abs(x))) + tanh(x) + erf(x) + equal(x, relu(x)),
              maximum(x, -x) + minimum(x, scalar(0.25F)) + dropout(x, 0.5F, 0),
              batch_norm(x, {weight({4}), weight({4}), weight({4}), weight({4})}, {.epsilon = 0.1F}),
              linear(flat, weight({5, 224}), weight({5})),
              matmul(flat, weight({5, 224}), {.transpose_b = true}),
              softmax(x, 2) + log_softmax(x, -3),
              sum(x, {.axes = {1}}) + mean(x, {.axes = {1}}) + max(x, {.axes = {-3}}),
              broadcast_to(mean(x, {.keep_axes = true}), {3, 1, 2, 2}),
              transpose(concat({x, slice(x, 3, {1, -1, 2})}, -1), {0, 3, 1, 2}),
              pad(pad(pad(x, 1, 1, 2), 2, 2, 1, Border::reflect), -1, 0, 3, Border::edge),
              max_pool(x, overhanging) + average_pool(x, overhanging),
              max_pool(x, {.dilation = 2}) + average_pool(x, {.dilation = 2})};
  for (const Padding padding : {Padding(1, 0, 2, 1), Padding(1, 1, -1, 0), Padding(-1, 2, 0, -2)}) {
    const ConvolutionOptions options{.stride = {2, 1}, .padding = padding, .dilation = {1, 2}, .groups = 2};
    all.push_back(convolution(x, kernel, weight({4}), options));
    all.push_back(transposed_convolution(x, kernel, weight({4}), options));
    for (const Tensor& layer : Tensors(all.end() - 2, all.end())) all.push_back(int8_form(layer, random));
  }
  all.push_back(int8_form(transposed_convolution(x, kernel), random));
  for (const Interpolation how : {Interpolation::nearest, Interpolation::bilinear, Interpolation::corners}) {
    all.push_back(resize(x, {5, 11}, how));
    all.push_back(upsample(x, {3, 2}, how));
  }
  return all;
}

std::vector<Floats> values_of(const Graph& graph, const Tensor& x) { return eval_all(open_cpu(), graph({x})); }

TEST_CASE("every saved op is exported, and comes back with the same values") {
  const Tensor x = input("x", {3, 4, 7, 8});
  const Graph graph{{x}, every_op(x)};
  std::set<std::string_view> covered;
  for (const Tensor& t : ancestors(graph.outputs)) covered.insert(t.node().op ? t.node().op->name() : "");
  for (const OpType& type : saved_ops()) CHECK_MESSAGE(covered.contains(type.name), type.name);

  Random random(0, "x");
  const Parameter values = random_parameter(random, x.shape());
  const onnx::File file =
      onnx::decode(encode(onnx::export_network(graph, numbered_classes(std::ssize(graph.outputs)))), {});
  const Graph imported = import_for(file, {{"x", {x.shape(), values.read()}}});
  const std::vector<Floats> expected = values_of(graph, values);
  const std::vector<Floats> actual = values_of(imported, values);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK(to_string(imported.outputs[i].shape()) == to_string(graph.outputs[i].shape()));
    CHECK(error_of(actual[i], expected[i]) < 1e-5);
  }
}

TEST_CASE("a zoo model comes back with its values, parameters, classes and preprocessing") {
  const ScratchFolder folder;
  Random random(0, "images");
  const Tensor images = random_parameter(random, {5, 3, 32, 64});
  for (const char* name : {"snas:4@0-1-0", "mobilenet:0.1", "mobilenet-dense:0.1", "resnet9:0.1", "resnet18:0.1"}) {
    INFO(std::string(name));
    const ZooNetwork zoo = find_in_zoo(name).value();
    const Task task =
        zoo.dense ? Task{.name = "depth", .kind = Task::Kind::tensor} : Task{"animal", {"caf\u00e9", "\"dog\""}};
    Model model{.architecture = name, .network = zoo.build(3, 32, 64, 2), .cut = {0.25, "patient", {{~0ULL, kTest}}}};
    model.preprocessing = {{64, 32}, 3, {{0.1F, 0.2F, 0.3F}, {0.4F, 0.5F, 0.6F}}};
    model.tasks = {task};
    eval_all(open_cpu(), model.network({images}), {.mode = Mode::training, .restart_statistics = true});
    save_onnx(model, folder / "model.onnx");

    const Model back = load_onnx(folder / "model.onnx");
    CHECK(error_of(values_of(back.network, images)[0], values_of(model.network, images)[0]) < 1e-5);
    CHECK(back.network.parameters().size() == model.network.parameters().size());
    CHECK(back.architecture == name);
    CHECK(back.cut == model.cut);
    CHECK(back.preprocessing.size == model.preprocessing.size);
    CHECK(back.preprocessing.normalisation.mean == model.preprocessing.normalisation.mean);
    CHECK(back.preprocessing.normalisation.std == model.preprocessing.normalisation.std);
    CHECK(back.tasks[0].name == task.name);
    CHECK(back.tasks[0].kind == task.kind);
    CHECK(back.tasks[0].classes == task.classes);
  }
}

TEST_CASE("a classifier is exported with a dynamic batch, and ends in a Gemm") {
  const onnx::File file = onnx::export_network(find_in_zoo("resnet9:0.1")->build(1, 8, 16, 3), {"class"});
  CHECK(file.opset == 17);
  CHECK(file.inputs[0].shape == Shape{onnx::kDynamic, 1, 8, 16});
  CHECK(file.outputs[0].shape == Shape{onnx::kDynamic, 3});
  CHECK(file.operations.back().type == "Gemm");
  CHECK(std::ranges::count(file.operations, "Reshape", &onnx::Operation::type) == 0);
}

}  // namespace
}  // namespace shohin::test
