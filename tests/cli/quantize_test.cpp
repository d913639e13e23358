// `shohin quantize`.
#include "cli/shell.h"
#include "shohin/core/op.h"
#include "shohin/model/model_file.h"
#include "shohin/nas/quantize/calibration.h"
#include "shohin/nn/layers.h"
#include "shohin/ops/ops.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

Index count(const Json& result, const char* precision) {
  return std::ranges::count_if(result["layers"], [&](const Json& layer) { return layer["precision"] == precision; });
}

double accuracy(const Json& metrics) { return metrics["class"]["accuracy"]; }

TEST_CASE("an int8 classifier keeps its accuracy in a quarter of the file, on every instruction set and as ONNX") {
  const Shell shell;
  shell.json("train builtin:digits --model resnet9:0.4 --epochs 4 --out dense");
  const Json result = shell.json("quantize dense builtin:digits --all-layers --max-drop 1.2 --out small");
  CHECK(count(result, "int8") == std::ssize(result["layers"]));
  CHECK(accuracy(result["after"]) > accuracy(result["before"]) - 0.01);
  CHECK(3.5 * result["costs"]["after"]["file_bytes"].get<double>() < result["costs"]["before"]["file_bytes"]);
  for (const std::string& isa : cpu_isas())
    CHECK(shell.json("eval small builtin:digits --isa " + isa)["metrics"] == result["after"]);
  shell.json("export small --out small.onnx");
  CHECK(accuracy(shell.json("eval small.onnx builtin:digits")["metrics"]) ==
        doctest::Approx(accuracy(result["after"])).epsilon(0.005));

  shell.check_bad_call("quantize small builtin:digits", "quantised already");
  shell.check_bad_call("train builtin:digits --model small", "use the model that it was made from");
  shell.check_bad_call("quantize dense builtin:digits --out small", "never overwrites");

  const Json pruned = shell.json("prune dense builtin:digits --params 8 --method erk --epochs 2 --out sparse");
  const Json both = shell.json("quantize sparse builtin:digits --max-drop 3");
  CHECK(both["costs"]["after"]["nonzero_params"] <= pruned["costs"]["after"]["nonzero_params"]);
  CHECK(both["costs"]["after"]["file_bytes"] < 0.6 * pruned["costs"]["after"]["file_bytes"].get<double>());
}

/// Adds a layer that only passes the logits on. Beside them it reads a value that is so large that they round to 0.
void add_fragile_layer(Model& model) {
  const Tensor logits = model.network.outputs[0];
  Floats identity(std::size_t{10} * 20);
  for (std::size_t i = 0; i < 10; ++i) identity[i * 21] = 1;
  const Tensor y = linear(concat({logits, logits * 0 + 1e6F}), Parameter("fragile.weight", {10, 20}, identity));
  named(y.node().inputs[0], "fragile");
  model.network.outputs = {y};
}

TEST_CASE("the one layer that int8 would ruin stays in floats, and a model of only that is refused") {
  const Shell shell;
  shell.json("train builtin:digits --model resnet9:0.1 --epochs 4 --out dense");
  Model model = load_model(shell / "dense/model.safetensors");
  add_fragile_layer(model);
  save_model(model, shell / "fragile.safetensors");
  const Json result = shell.json("quantize fragile.safetensors builtin:digits --all-layers --max-drop 3");
  CHECK(count(result, "float32") == 1);
  CHECK(result["layers"].back() == Json{{"name", "fragile"}, {"precision", "float32"}});
  CHECK(result["drop"] <= 3);

  // The other layers' weights become computed ones, which are never quantised.
  model.network.outputs = model.network(model.network.inputs, [](const Tensor& original, const Tensor& copy) {
    Tensors inputs = copy.node().inputs;
    if (original.node().op->name() == "convolution" && original.node().name != "fragile") inputs[1] = inputs[1] * 1;
    return record(original.node().op, inputs);
  });
  save_model(model, shell / "hopeless.safetensors");
  CHECK(shell.run("quantize hopeless.safetensors builtin:digits --all-layers --out none") == 3);
  CHECK(!fs::exists(shell / "none"));
}

TEST_CASE("trees, detectors and maps are quantised too") {
  const Shell shell;
  for (const auto& [command, data] : {std::pair{"search branches --model resnet9:0.1 --method separate", "digit-tasks"},
                                      {"train --model yolo-nas-n:0.25", "digit-scenes"},
                                      {"train --model mobilenet-dense:0.25", "shapes"}}) {
    INFO(command);
    const std::string model = shell.json(fmt::format("{} builtin:{} --epochs 1 --limit 128", command, data))["model"];
    const Json result =
        shell.json(fmt::format("quantize {} builtin:{} --limit 32 --all-layers --max-drop 5", model, data));
    CHECK(count(result, "int8") > 5);
    CHECK(shell.json(fmt::format("eval {} builtin:{}", result["model"].get<std::string>(), data))["metrics"] ==
          result["after"]);
  }
}

TEST_CASE("calibration spans the values, keeps zero on the grid, and clips a rare outlier") {
  Floats values = Random(0, "calibration").uniforms(1'000'000, -1, 3);
  ValueHistogram histogram;
  histogram.add(values);
  CHECK(histogram.best_grid().step == doctest::Approx(4.0 / 255).epsilon(0.001));
  CHECK(histogram.best_grid().zero == 64);
  histogram.add(Floats{20});
  CHECK(histogram.best_grid().step < 10.0 / 255);
  histogram.add(Floats{NAN});
  check_refused([&] { histogram.best_grid(); }, "not finite");
}

}  // namespace
}  // namespace shohin::test
