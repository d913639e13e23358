#include "shohin/model/summary.h"
#include "shohin/nn/checkpoint.h"
#include "shohin/nn/head.h"
#include "shohin/nn/layers.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

Index params_of(const Graph& network) { return summarise(network.outputs).total.params; }

TEST_CASE("a new head replaces a linear layer however it is spelt, and is added where there is none") {
  const Scope s;
  const Tensor x = input("x", {1, 3, 8, 8});
  const Tensor maps = relu(conv(s / "body", x, 4));
  const Tensor pooled = global_average_pool(maps);
  const Tensor product = linear(pooled, s.uniform("matrix", {7, 4}, 1));
  const Tensor pointwise = conv(s / "head", mean(maps, {.axes = {2, 3}, .keep_axes = true}), 7);
  for (const Tensor& end : {maps, pooled, linear(s / "fc", pooled, 7), softmax(s.filled("bias", {7}, 0) + product),
                            reshape(pointwise, {0, -1})}) {
    const Graph network = with_new_head({{x}, {end}}, 2, 0);
    CHECK(network.outputs[0].shape() == Shape{1, 2});
    CHECK(params_of(network) == 3 * 4 + 4 * 2 + 2);
    CHECK(head_of(network).size() == 2);
  }
  CHECK(head_of(with_new_head({{x}, {relu(pointwise)}}, 2, 0))[0].name() == "new_head.weight");
}

/// A checkpoint without metadata, in which each tensor is filled with its own number.
Safetensors checkpoint_for(const Graph& network, const std::function<std::string(const std::string&)>& name_of) {
  Safetensors file;
  for (const Parameter& p : network.parameters())
    file.tensors[name_of(p.name())] = {p.shape(), Floats(p.elements(), static_cast<float>(file.tensors.size()))};
  file.tensors["bn1.num_batches_tracked"] = {{}, {1}};
  return file;
}

std::string timm_mobilenet_name(std::string name) {
  const std::vector<std::string> blocks{"0.0", "1.0", "1.1", "2.0", "2.1", "3.0", "3.1",
                                        "3.2", "3.3", "3.4", "3.5", "4.0", "4.1"};
  const auto replace = [&](const std::string& from, const std::string& to) {
    if (const std::size_t at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
  };
  for (std::size_t i = 0; i < blocks.size(); ++i) replace(fmt::format("block.{}.", i + 1), "blocks." + blocks[i] + ".");
  for (const auto& [from, to] : {std::pair("stem.conv", "conv_stem"),
                                 {"stem.bn", "bn1"},
                                 {"dw.conv", "conv_dw"},
                                 {"dw.bn", "bn1"},
                                 {"pw.conv", "conv_pw"},
                                 {"pw.bn", "bn2"},
                                 {"head", "classifier"}}) {
    replace(from, to);
  }
  return name;
}

TEST_CASE("timm's weights fill all but the head, and its config gives the preprocessing") {
  const ScratchFolder folder;
  const ZooNetwork zoo = find_in_zoo("mobilenet:0.1").value();
  const auto path = folder.write("model.safetensors",
                                 as_text(encode(checkpoint_for(zoo.build(3, 32, 32, 1000), timm_mobilenet_name))));
  CHECK(Checkpoint(path).preprocessing().normalisation.mean.empty());
  folder.write("config.json",
               R"({"pretrained_cfg": {"input_size": [3, 96, 64], "mean": [0.5, 0.25, 0], "std": [1, 1, 1]}})");
  const Checkpoint checkpoint(path);
  CHECK(checkpoint.architecture() == "mobilenet");
  CHECK(checkpoint.preprocessing().size == ImageSize{64, 96});
  CHECK(checkpoint.preprocessing().normalisation.mean == Floats{0.5F, 0.25F, 0});

  const Graph network = zoo.build(3, 32, 32, 2);
  checkpoint.load_into(network);
  for (float number = 0; const Parameter& p : network.parameters())
    CHECK_MESSAGE((p.read()[0] == number++) != p.name().starts_with("head"), p.name());
}

TEST_CASE("weights that do not fit are refused by name") {
  const ScratchFolder folder;
  const Graph network = find_in_zoo("resnet18:0.1")->build(3, 32, 32, 2);
  Safetensors file = checkpoint_for(network, std::identity());
  file.tensors.erase("layer2.0.bn1.bias");
  file.tensors["bn1.weight"] = {{1}, {1}};
  file.tensors["layer1.2.conv1.weight"] = {{1}, {1}};
  const Checkpoint checkpoint(folder.write("model.safetensors", as_text(encode(file))));
  for (const char* words :
       {"missing: layer2.0.bn1.bias", "bn1.weight is [1], not [6]", "left over: layer1.2.conv1.weight"})
    check_refused([&] { checkpoint.load_into(network); }, words);
}

}  // namespace
}  // namespace shohin::test
