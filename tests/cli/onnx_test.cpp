#include "cli/shell.h"
#include "shohin/model/safetensors.h"
#include "shohin/nn/onnx/file.h"

namespace shohin::test {
namespace {

void write_tensors(const Shell& shell, const std::string& name, std::map<std::string, Safetensors::Entry> tensors) {
  shell.write(name, as_text(encode(Safetensors{std::move(tensors)})));
}

std::map<std::string, Safetensors::Entry> read_tensors(const Shell& shell, const std::string& name) {
  return decode_safetensors(read_file(shell / name, 1 << 26)).tensors;
}

/// As another tool would have written it.
void strip_metadata(const Shell& shell, const std::string& name) {
  onnx::File file = onnx::decode(read_file(shell / name, 1 << 26), {});
  file.metadata.clear();
  shell.write(name, as_text(encode(file)));
}

TEST_CASE("an exported model answers as the trained one does, in every command") {
  const Shell shell;
  const Json trained = shell.json("train colours --epochs 30 --out run");
  shell.json("export run --out model.onnx");
  shell.json("export model.onnx --out back.safetensors");
  const Json answer = shell.json("predict run colours/red/1.png")["results"][0]["outputs"]["class"];
  const auto check_answer = [&](const std::string& model) {
    const Json other = shell.json("predict " + model + " colours/red/1.png")["results"][0]["outputs"]["class"];
    CHECK(other["label"] == "red");
    CHECK(other["score"].get<double>() == doctest::Approx(answer["score"].get<double>()));
  };
  check_answer("model.onnx");
  check_answer("back.safetensors");
  CHECK(shell.json("eval model.onnx colours")["metrics"] == trained["metrics"]);
  CHECK(shell.json("info model.onnx")["params"] == shell.json("info run")["params"]);
  CHECK(shell.json("bench model.onnx --size 16 --batch 3 --steps 1")["input"] == Json{3, 3, 16, 16});

  strip_metadata(shell, "model.onnx");
  shell.check_bad_call("predict model.onnx colours", "give --mean and --std");
  shell.check_bad_call("export model.onnx --std 0.5 --out x.safetensors", "give --mean and --std");
  const Json own =
      Json::parse(decode_safetensors(read_file(shell / "back.safetensors", 1 << 26)).metadata["shohin.preprocessing"]);
  shell.write("told.toml", fmt::format("mean = {}\nstd = {}\n", own["mean"].dump(), own["std"].dump()));
  shell.write("labels.txt", "blue\r\nred\r\n\r\n");
  check_answer("model.onnx --config told.toml --labels labels.txt");
  CHECK(shell.json(
            "predict model.onnx colours/red/1.png --config told.toml")["results"][0]["outputs"]["class"]["label"] ==
        "1");
}

TEST_CASE("run takes and gives tensors by name") {
  const Shell shell;
  shell.write(
      "two.onnx",
      as_text(encode(onnx::File{.inputs = {{"a", Shape{onnx::kDynamic}}, {"b", Shape{1}}},
                                .outputs = {{"sum"}, {"difference"}},
                                .operations = {{"Add", {"a", "b"}, {"sum"}}, {"Sub", {"a", "b"}, {"difference"}}}})));
  write_tensors(shell, "in", {{"a", {{2}, {5, 7}}}, {"b", {{1}, {1}}}});
  CHECK(shell.json("run two.onnx --inputs in --outputs out")["outputs"]["sum"] == Json{2});
  CHECK(read_tensors(shell, "out")["sum"].values == Floats{6, 8});
  CHECK(read_tensors(shell, "out")["difference"].values == Floats{4, 6});
  shell.check_bad_call("run resnet9 --inputs in --outputs none",
                       "inputs are [images], and the tensors given are [a, b]");
  shell.check_bad_call("info two.onnx", "it has 2 inputs");
  write_tensors(shell, "in", {{"a", {{2}, {5, 7}}}, {"b", {{2}, {1, 1}}}});
  shell.check_bad_call("run two.onnx --inputs in --outputs none", "'b' has the shape [1], not [2]");
}

TEST_CASE("a zoo network is exported with statistics that keep its outputs alive") {
  const Shell shell;
  write_tensors(shell, "in", {{"x", {{2, 3, 64, 64}, Random(1, "in").uniforms(Index{2} * 3 * 64 * 64, -2, 2)}}});
  shell.json("export mobilenet:0.1 --size 64 --classes 3 --out net.onnx");
  shell.json("run net.onnx --inputs in --outputs exported");
  shell.json("run mobilenet:0.1 --classes 3 --inputs in --outputs direct");
  const Floats logits = read_tensors(shell, "direct")["class"].values;
  CHECK(error_of(read_tensors(shell, "exported")["class"].values, logits) < 1e-5);
  CHECK(std::abs(logits.at(0) - logits.at(3)) > 1e-3);
}

TEST_CASE("a wrong export exits with 2 and names the cause") {
  const Shell shell;
  shell.json("export mobilenet-dense:0.1 --size 32 --out dense.onnx");
  shell.write("cut.onnx", shell.read("dense.onnx").substr(0, 1000));
  shell.write("three.txt", "a\nb\nc\n");
  for (const auto& [arguments, words] : std::vector<std::pair<std::string, std::string>>{
           {"export resnet9", "--out"},
           {"export resnet9:0.1 --out net.pt", ".onnx or .safetensors"},
           {"export dense.onnx --out dense.onnx", "never overwrites"},
           {"export dense.onnx --classes 3 --out x.onnx", "applies to zoo networks"},
           {"export dense.onnx --labels three.txt --out x.onnx", "--labels needs"},
           {"export resnet9 --classes 2 --labels three.txt --out x.onnx", "names 3 classes, and the model has 2"},
           {"predict dense.onnx colours", "raw tensor"},
           {"info cut.onnx", "cut.onnx: it is not an ONNX model, or it is damaged"}}) {
    shell.check_bad_call(arguments, words);
  }
}

TEST_CASE("another tool's backbone gets a new head, and its settings repeat the run") {
  const Shell shell;
  shell.json("export resnet9:0.125 --size 16 --out backbone.onnx");
  strip_metadata(shell, "backbone.onnx");
  shell.check_bad_call("train colours --model backbone.onnx", "give --mean and --std");
  // Its ten numbered classes are not the digits.
  shell.json("train builtin:digits --model backbone.onnx --mean 0.5 --std 0.5 --limit 32 --epochs 1 --out digits");
  CHECK(shell.holds("stderr", "with a new head"));
  const Json trained = shell.json("train colours --model backbone.onnx --mean 0.5 --std 0.5 --out a");
  CHECK(trained["metrics"]["class"]["accuracy"] == 1.0);
  CHECK(shell.json("info a")["layers"].back()["output"][1] == 2);
  shell.json("train --config a/settings.toml --out b");
  CHECK(shell.read("a/model.safetensors") == shell.read("b/model.safetensors"));
}

TEST_CASE("--weights starts grey data from a colour model, and its settings repeat the run") {
  const Shell shell;
  shell.json("export resnet9:0.125 --size 16 --mean 0.25 --out start.safetensors");
  shell.json("train builtin:digits --weights start.safetensors --limit 32 --epochs 1 --seed 1 --lr 1e-9 --out a");
  CHECK(shell.holds("a/settings.toml", "mean = [0.25, 0.25, 0.25]"));
  const std::string stem = "stem.conv.weight";
  CHECK(error_of(read_tensors(shell, "a/model.safetensors")[stem].values,
                 read_tensors(shell, "start.safetensors")[stem].values) < 1e-6);
  shell.json("train --config a/settings.toml --out b");
  CHECK(shell.read("a/model.safetensors") == shell.read("b/model.safetensors"));
  shell.check_bad_call("train colours --weights a --model resnet9:0.25",
                       "stem.conv.weight is [8, 3, 3, 3], not [16, 3, 3, 3]");
  shell.check_bad_call("train colours --weights a --model b", "has its own");
}

}  // namespace
}  // namespace shohin::test
