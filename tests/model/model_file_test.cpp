#include "shohin/model/model_file.h"

#include <numeric>

#include "shohin/model/graph_format.h"
#include "shohin/model/predictor.h"
#include "shohin/model/summary.h"
#include "shohin/nn/layers.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

Model model_of(const char* name) {
  return {name,
          find_in_zoo(name)->build(3, 8, 12, 2),
          {{12, 8}, 3, {{0.1F, 0.2F, 0.3F}, {1, 2, 3}}},
          {{"pet", {"007", "<b>\"ü\"\n"}}}};
}

Floats outputs_of(const Model& model) {
  Random random(0, "images");
  return eval(model.network({random_parameter(random, {2, 3, 16, 9})})[0]);
}

TEST_CASE("a saved model gives the same answers, at another batch and size too") {
  const ScratchFolder folder;
  for (const char* name : {"snas:2@1-0-0", "mobilenet:0.05", "resnet9:0.05", "resnet18:0.05"}) {
    const Model model = model_of(name);
    Random random(0, "statistics");
    eval(model.network({random_parameter(random, {4, 3, 8, 8})})[0], Mode::training);
    save_model(model, folder / "model.safetensors");
    const Model loaded = load_model(folder / "model.safetensors");
    CHECK(outputs_of(loaded) == outputs_of(model));
    CHECK(loaded.architecture == name);
    CHECK(loaded.tasks[0].name == "pet");
    CHECK(loaded.tasks[0].classes == model.tasks[0].classes);
    CHECK(loaded.preprocessing.size == ImageSize{12, 8});
    CHECK(loaded.preprocessing.normalisation.mean == model.preprocessing.normalisation.mean);
    CHECK(encode(loaded) == encode(model));
  }
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("masks, frozen weights and constants are saved, and zeros count as pruned") {
  const Scope s;
  const Tensor x = input("x", {1, 3, 8, 12});
  Model model = model_of("resnet9:0.05");
  model.network = {{x}, {global_average_pool(conv(s, x * 2, 2, {.bias = true}))}};
  s.parameters()[0].set_frozen(true);
  s.parameters()[1].set_mask({1, 0, 0, 0, 1, 0});
  const Model loaded = decode_model(encode(model));
  const Parameters parameters = loaded.network.parameters();
  const auto named = [&](const char* name) { return *std::ranges::find(parameters, name, &Parameter::name); };
  CHECK(named("bias").frozen());
  CHECK(named("weight").mask()->read() == Floats{1, 0, 0, 0, 1, 0});
  CHECK(outputs_of(loaded) == outputs_of(model));
  const Cost cost = summarise(loaded.network.outputs).total;
  CHECK(Shape{cost.params, cost.nonzero_params, cost.macs, cost.nonzero_macs} == Shape{8, 4, 576, 192});
}

TEST_CASE("a model file that is cut short or has a changed byte is refused or gives the same answers") {
  const Model model = model_of("resnet9:0.02");
  const Bytes bytes = encode(model);
  const Floats expected = outputs_of(model);
  Random random(0, "damage");
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    const auto at = static_cast<std::size_t>(random.integer(0, std::ssize(bytes) - 1));
    CHECK_THROWS_AS(decode_model(std::span(bytes).first(at)), InputError);
    Bytes changed = bytes;
    changed[at] ^= 1U << random.integer(0, 7);
    try {
      const Floats actual = outputs_of(decode_model(changed));
      CHECK(actual == expected);
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 290);
}

TEST_CASE("files of other kinds and versions are named as such") {
  const ScratchFolder folder;
  check_refused([&] { load_model(folder / "none"); }, "none: No such file");
  check_refused([&] { load_model(folder.write("text", "hello, this is text")); }, "text: it is not a safetensors file");
  check_refused([] { decode_model(encode(Safetensors{})); }, "not a Shohin model");
  Safetensors newer = decode_safetensors(encode(model_of("resnet9:0.02")));
  newer.metadata["shohin.format"] = "2";
  check_refused([&] { decode_model(encode(newer)); }, "use a newer Shohin");
}

TEST_CASE("digests, and so the checksums of saved models, never change") {
  Bytes bytes(100);
  std::iota(bytes.begin(), bytes.end(), 0);
  std::vector<std::span<const std::uint8_t>> parts;
  for (const int size : {100, 0, 7, 64, 33, 90, 8}) parts.emplace_back(std::span(bytes).last(size));
  for (std::size_t i = 0; i < parts.size(); ++i) CHECK(digests(parts)[i] == digest(parts[i]));
  CHECK(digest("") == 0xf8bb92c91b3f5cc0);
  CHECK(digest("nineteen characters") == 0x405706f16d4f8efc);
}

TEST_CASE("a wrong graph is refused") {
  const auto check = [](const char* node, const char* words) {
    Safetensors file;
    check_refused(
        [&] { read_graph(fmt::format(R"({{"nodes": [{}], "outputs": [1]}})", node), {input("x", {1, 3})}, file); },
        words);
  };
  check(R"({"op": "gelu", "name": "", "inputs": [0], "attributes": {}})", "no op 'gelu'");
  check(R"({"op": "relu", "name": "", "inputs": [1], "attributes": {}})", "before making it");
  check(R"({"op": "relu", "name": "", "inputs": [null], "attributes": {}})", "relu takes");
  check(R"({"op": "softmax", "name": "", "inputs": [0], "attributes": {}})", "'axis' is missing");
  check(R"({"op": "softmax", "name": "", "inputs": [0], "attributes": {"axis": [0.5]}})", "whole numbers");
  check(R"({"op": "relu", "name": "", "inputs": [1e116], "attributes": {}})", "out of range");
  check(R"({"parameter": "w", "kind": "weight"})", "tensor 'w'");
  check(R"({"op": 3})", "JSON is damaged");
}

TEST_CASE("a raw output is saved without classes, and is not classified") {
  Model model = model_of("resnet9:0.02");
  model.tasks = {{.name = "features", .kind = Task::Kind::tensor}};
  const Model loaded = decode_model(encode(model));
  CHECK(loaded.tasks[0].kind == Task::Kind::tensor);
  check_refused([&] { Predictor(loaded, open_cpu(), 1); }, "'features' is a raw tensor");
}

TEST_CASE("a failed write leaves nothing behind") {
  const ScratchFolder folder;
  const auto occupied = folder.write("model/keep", "kept").parent_path();
  check_refused([&] { save_model(model_of("resnet9:0.02"), occupied); }, "cannot write");
  CHECK(std::distance(std::filesystem::recursive_directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a model whose outputs do not suit its classes is not saved") {
  Model model = model_of("resnet9:0.02");
  model.tasks[0].classes.emplace_back("third");
  check_refused([&] { encode(model); }, "has 3 classes");
}

}  // namespace
}  // namespace shohin::test
