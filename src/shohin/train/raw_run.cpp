#include "shohin/train/raw_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/core/plan.h"
#include "shohin/nn/onnx/import.h"

namespace shohin {
namespace {

using Names = std::vector<std::string>;

void match_names(Safetensors& inputs, Names wanted) {
  Names given;
  for (const auto& [name, entry] : inputs.tensors) given.push_back(name);
  std::ranges::sort(wanted);
  if (given == wanted) return;
  if (given.size() != 1 || wanted.size() != 1)
    throw InputError("the model's inputs are [{}], and the tensors given are [{}]", fmt::join(wanted, ", "),
                     fmt::join(given, ", "));
  inputs.tensors[wanted[0]] = std::move(inputs.tensors.extract(given[0]).mapped());
}

Names names_of(const auto& named_things) {
  Names names;
  for (const auto& thing : named_things) names.push_back(thing.name);
  return names;
}

Safetensors run_graph(const Graph& graph, const Names& names, const Safetensors& inputs, const DevicePtr& device) {
  Plan plan = compile(device, graph.outputs);
  for (const Tensor& in : graph.inputs) plan.set(in, inputs.tensors.at(in.node().name).values);
  plan.run();
  Safetensors outputs;
  for (std::size_t i = 0; i < names.size(); ++i)
    outputs.tensors[names[i]] = {graph.outputs[i].shape(), plan.get(graph.outputs[i])};
  return outputs;
}

}  // namespace

Safetensors run_raw(const ModelSource& source, Safetensors inputs, const DevicePtr& device,
                    std::optional<Index> classes) {
  if (source.is_onnx() && !classes) {
    return onnx::with_file(source.file, [&](const onnx::File& file) {
      match_names(inputs, names_of(file.inputs));
      return run_graph(import_for(file, inputs.tensors), names_of(file.outputs), inputs, device);
    });
  }
  match_names(inputs, {"images"});
  const Tensor images = input("images", inputs.tensors.at("images").shape);
  if (images.rank() != 4)
    throw InputError("the images must be [batch, channels, height, width], not {}", to_string(images.shape()));
  const ModelSettings settings{.size = ImageSize{images.size(3), images.size(2)}, .classes = classes};
  const Model model = source.load(settings, device);
  return run_graph({{images}, model.network({images})}, names_of(model.tasks), inputs, device);
}

}  // namespace shohin
