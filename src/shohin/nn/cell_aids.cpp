#include "shohin/nn/cell_aids.h"

#include <algorithm>

#include "shohin/nn/layers.h"

namespace shohin {
namespace {

/// How many parts a layer's name has from "cell" on. A branch's copies have more before that.
Index parts_from_cell(const Tensor& t) {
  const std::string& name = t.node().name;
  const std::size_t start = name.find("cell.");
  if (!t.node().op || start == std::string::npos || name.back() < '0' || name.back() > '9') return 0;
  return 1 + std::ranges::count(name.substr(start), '.');
}

bool is_cell(const Tensor& t) { return parts_from_cell(t) == 2; }
bool is_edge(const Tensor& t) { return parts_from_cell(t) == 5; }

/// NASNet pools maps of 8 to 2, with a window of 5 and a stride of 3. Other sizes keep those proportions.
Tensor auxiliary_features(const Scope& s, const Tensor& maps) {
  const Pair stride{std::max<Index>(1, 3 * maps.size(2) / 8), std::max<Index>(1, 3 * maps.size(3) / 8)};
  const Pair window{std::max<Index>(1, maps.size(2) - stride.y), std::max<Index>(1, maps.size(3) - stride.x)};
  const Tensor x = relu(conv_bn(s / 1, average_pool(relu(maps), {.kernel = window, .stride = stride}), 128));
  return reshape(relu(conv_bn(s / 2, x, 768, {.kernel = {x.size(2), x.size(3)}, .padding = 0})), {0, -1});
}

}  // namespace

bool has_cells(const Graph& network) { return std::ranges::any_of(ancestors(network.outputs), is_cell); }

AidedNetwork::AidedNetwork(const Model& model, const Tensor& images, const Options& options) : seed_(options.seed) {
  Tensor last_reduction;
  outputs = model.network({images}, [&](const Tensor& /*original*/, const Tensor& copy) {
    const auto area = [](const Tensor& maps) { return maps.size(2) * maps.size(3); };
    if (is_cell(copy) && (!last_reduction || area(copy) < area(last_reduction))) last_reduction = copy;
    if (!options.drop_path || !is_edge(copy)) return copy;
    return copy * edge_scales_.emplace_back(input("edge scale", {images.size(0), 1, 1, 1}));
  });
  if (!options.auxiliary || !last_reduction) return;
  const Scope s = Scope(options.seed) / "auxiliary";
  const Tensor features = auxiliary_features(s, last_reduction);
  for (std::size_t t = 0; t < model.tasks.size(); ++t) {
    const Task& task = model.tasks[t];
    if (task.kind == Task::Kind::classification)
      auxiliary[t] = linear(s / "head" / task.name, features, outputs_for(task));
  }
}

void AidedNetwork::drop_paths(Plan& plan, float chance, Index step) const {
  if (edge_scales_.empty()) return;
  Random random(seed_, "drop path " + std::to_string(step));
  for (const Tensor& edge : edge_scales_) {
    std::vector<float> scales = random.uniforms(edge.elements(), 0, 1);
    for (float& scale : scales) scale = scale < chance ? 0 : 1 / (1 - chance);
    plan.set(edge, scales);
  }
}

}  // namespace shohin
