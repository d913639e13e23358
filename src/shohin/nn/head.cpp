#include "shohin/nn/head.h"

#include <algorithm>
#include <unordered_set>

#include "shohin/core/error.h"
#include "shohin/core/op.h"
#include "shohin/nn/decoder.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/detection/yolo_nas.h"
#include "shohin/nn/parts.h"

namespace shohin {
namespace {

bool lies_in(std::string_view scope, const std::string& name) { return name.starts_with(std::string(scope) + '.'); }

/// Of the tensors that the layers of `with_new_heads` read, the one with the most of the network behind it.
Tensor read_by_heads(const Graph& network) {
  std::unordered_set<const Node*> in_heads;
  const auto is_in_heads = [&](const Tensor& t) { return t && in_heads.contains(&t.node()); };
  Tensor deepest;
  std::size_t most = 0;
  for (const Tensor& t : ancestors(network.outputs)) {
    if (!lies_in(kHeadsScope, t.node().name) && std::ranges::none_of(t.node().inputs, is_in_heads)) continue;
    in_heads.insert(&t.node());
    for (const Tensor& read : t.node().inputs) {
      if (!read || !read.node().op || is_in_heads(read)) continue;
      if (const std::size_t behind = parameters_of({read}).size(); behind > most) most = behind, deepest = read;
    }
  }
  return deepest;
}

/// A linear layer reads rows as maps of one pixel. This gives the rows.
Tensor before_reshape(const Tensor& read) {
  return made_by(read, "reshape") && read.node().inputs[0].rank() == 2 ? read.node().inputs[0] : read;
}

/// What the head reads, or the last output itself if there is no head.
Tensor features_of(const Graph& network) {
  if (const Tensor features = read_by_heads(network)) return before_reshape(features);
  Tensor t = network.outputs.back();
  while (made_by(t, {"reshape", "slice", "sigmoid", "softmax", "log_softmax"}) ||
         (made_by(t, "add") &&
          std::ranges::any_of(t.node().inputs, [](const Tensor& in) { return Parameter::from(in).has_value(); }))) {
    const Tensors inputs = t.node().inputs;
    t = Parameter::from(inputs[0]) ? inputs.back() : inputs[0];
  }
  if (made_by(t, "transposed_convolution") && t.node().name == "head") return t.node().inputs[0];
  const bool is_linear = made_by(t, "convolution") && t.size(2) * t.size(3) == 1;
  return is_linear ? before_reshape(t.node().inputs[0]) : network.outputs.back();
}

/// One row of features for each image.
Tensor pooled(const Tensor& features) {
  if (features.rank() == 2) return features;
  if (features.rank() == 4) return global_average_pool(deepest_maps(features));
  throw InputError("a head needs features or maps, and the network ends in the shape {}", to_string(features.shape()));
}

}  // namespace

Parameters head_of(const Graph& network) {
  if (Parameters classes = class_layers_of(network); !classes.empty() && !read_by_heads(network)) return classes;
  const Parameters body = parameters_of({features_of(network)});
  Parameters head = network.parameters();
  std::erase_if(head, [&](const Parameter& p) { return std::ranges::count(body, p) > 0; });
  return head;
}

Graph with_new_head(const Graph& network, Index classes, std::uint64_t seed) {
  const Tensor features = pooled(features_of(network));
  std::string name = "head";
  const auto is_taken = [&](const Parameter& p) { return lies_in(name, p.name()); };
  while (std::ranges::any_of(parameters_of({features}), is_taken)) name.insert(0, "new_");
  return {network.inputs, {linear(Scope(seed) / name, features, classes)}};
}

Graph with_new_heads(const Graph& network, const std::vector<Task>& tasks, std::uint64_t seed) {
  if (!class_layers_of(network).empty() && tasks.size() == 1 && tasks[0].has_boxes())
    return with_new_classes(network, outputs_for(tasks[0]), seed);
  const Scope heads = Scope(seed) / kHeadsScope;
  const Tensor& images = network.inputs[0];
  const Tensor features = features_of(network);
  const bool has_decoder =
      features.rank() == 4 && features.size(2) >= images.size(2) && features.size(3) >= images.size(3);
  Tensor rows;
  Tensor maps;
  Graph result{network.inputs};
  for (const Task& task : tasks) {
    const Scope s = heads / task.name;
    if (task.has_boxes()) {
      result.outputs.push_back(
          yolo_nas_on(s, images, pyramid(features.rank() == 4 ? deepest_maps(features) : features), outputs_for(task)));
    } else if (!task.is_dense()) {
      if (!rows) rows = pooled(features);
      result.outputs.push_back(linear(s, rows, outputs_for(task)));
    } else if (has_decoder) {
      result.outputs.push_back(dense_head(s, features, outputs_for(task), images));
    } else {
      if (!maps) maps = decoder(heads / "decoder", features);
      result.outputs.push_back(enlarged_like(conv(s, maps, outputs_for(task), {.bias = true}), images));
    }
  }
  return result;
}

Graph new_network(const ZooNetwork& zoo, const Preprocessing& p, const std::vector<Task>& tasks, std::uint64_t seed) {
  const Graph network = zoo.build(p.channels, p.size.height, p.size.width, outputs_for(tasks[0]), seed);
  return is_plain_classifier(tasks) ? network : with_new_heads(network, tasks, seed);
}

}  // namespace shohin
