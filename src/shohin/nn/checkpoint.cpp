#include "shohin/nn/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/model/json.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/head.h"
#include "shohin/nn/zoo.h"

namespace shohin {
namespace {

constexpr std::size_t kLargestFile = std::size_t{4} << 30;
constexpr std::size_t kLargestConfig = 16 << 20;

/// From the zoo's name of each of MobileNet's tensors to timm's. The two agree on ResNet's.
std::map<std::string, std::string> timm_mobilenet_names() {
  std::map<std::string, std::string> names{{"head.weight", "classifier.weight"}, {"head.bias", "classifier.bias"}};
  const auto add_layer = [&](const std::string& ours, const std::string& conv, const std::string& norm) {
    names[ours + ".conv.weight"] = conv + ".weight";
    for (const char* tensor : {".weight", ".bias", ".running_mean", ".running_var"})
      names[ours + ".bn" + tensor] = norm + tensor;
  };
  add_layer("stem", "conv_stem", "bn1");
  constexpr int kBlocksPerStage[] = {1, 2, 2, 6, 2};
  for (int stage = 0, number = 1; stage < std::ssize(kBlocksPerStage); ++stage) {
    for (int i = 0; i < kBlocksPerStage[stage]; ++i, ++number) {
      const std::string block = fmt::format("blocks.{}.{}.", stage, i);
      add_layer(fmt::format("block.{}.dw", number), block + "conv_dw", block + "bn1");
      add_layer(fmt::format("block.{}.pw", number), block + "conv_pw", block + "bn2");
    }
  }
  return names;
}

std::string some_of(std::string_view what, std::span<const std::string> items) {
  constexpr std::size_t kShown = 4;
  if (items.empty()) return "";
  return fmt::format("\n  {}: {}{}", what, fmt::join(items.first(std::min(kShown, items.size())), ", "),
                     items.size() > kShown ? fmt::format(" and {} more", items.size() - kShown) : "");
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path file) : file_(std::move(file)) {
  const Bytes bytes = read_file(file_, kLargestFile);
  try {
    Safetensors contents = decode_safetensors(bytes);
    if (contents.metadata.contains("shohin.format")) {
      const Model model = decode_model(bytes);
      for (const Parameter& p : model.network.parameters()) {
        if (p.kind() != Parameter::Kind::constant && !p.name().starts_with(kHeadsScope))
          tensors_[p.name()] = {p.shape(), p.read()};
      }
      architecture_ = model.architecture;
      preprocessing_ = model.preprocessing;
      return;
    }
    tensors_ = std::move(contents.tensors);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file_.string(), error.what());
  }

  std::erase_if(tensors_, [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  if (tensors_.contains("layer1.0.conv1.weight")) architecture_ = "resnet18";
  if (tensors_.contains("blocks.0.0.conv_dw.weight")) {
    architecture_ = "mobilenet";
    file_names_ = timm_mobilenet_names();
  }
  for (const auto& [ours, theirs] : file_names_) {
    if (auto entry = tensors_.extract(theirs)) tensors_[ours] = std::move(entry.mapped());
  }
  read_timm_config();
}

void Checkpoint::read_timm_config() {
  const std::filesystem::path path = file_.parent_path() / "config.json";
  if (std::error_code error; !std::filesystem::exists(path, error)) return;
  const Bytes text = read_file(path, kLargestConfig);
  try {
    read_json(as_text(text), [&](const Json& json) {
      const Json& config = json.contains("pretrained_cfg") ? json.at("pretrained_cfg") : json;
      if (!config.contains("mean")) return;  // It is another library's.
      const Json& shape = config.at("input_size");
      preprocessing_ = {{shape.at(2), shape.at(1)}, shape.at(0), {config.at("mean"), config.at("std")}};
      preprocessing_.check();
    });
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

std::string Checkpoint::architecture() const {
  if (architecture_.starts_with("cells:") || find_in_zoo(architecture_)) return architecture_;
  throw InputError(
      "{}: these are not the weights of a network in the zoo; export theirs to ONNX, and give that as --model",
      file_.string());
}

void Checkpoint::load_into(const Graph& network) const {
  const auto in_file = [&](const std::string& name) {
    return file_names_.contains(name) ? file_names_.at(name) : name;
  };
  const Parameters all = network.parameters();
  const Parameters head = head_of(network);
  std::vector<std::string> missing;
  std::vector<std::string> different;
  std::vector<std::string> unused;
  for (const Parameter& p : all) {
    if (p.kind() == Parameter::Kind::constant || std::ranges::count(head, p) > 0) continue;
    const auto found = tensors_.find(p.name());
    if (found == tensors_.end()) {
      missing.push_back(in_file(p.name()));
    } else if (const Shape& shape = found->second.shape; shape != p.shape()) {
      different.push_back(fmt::format("{} is {}, not {}", in_file(p.name()), to_string(shape), to_string(p.shape())));
    } else {
      p.write(found->second.values);
    }
  }
  // A deeper network has all of a shallower one's tensors, so only what is left over tells the two apart.
  for (const auto& [name, entry] : tensors_) {
    if (std::ranges::count(all, name, &Parameter::name) == 0) unused.push_back(in_file(name));
  }
  if (missing.empty() && different.empty() && unused.empty()) return;
  throw InputError("{}: the weights do not fit the network; give the --model that they belong to{}{}{}", file_.string(),
                   some_of("missing", missing), some_of("of another shape", different), some_of("left over", unused));
}

}  // namespace shohin
