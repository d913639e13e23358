#include "shohin/model/deployed_model.h"

#include <algorithm>
#include <numeric>

#include "shohin/devices/cpu.h"
#include "shohin/model/decoding.h"
#include "shohin/model/model_file.h"

namespace shohin {
namespace {

/// Roughly the bytes of the tables that compiling a node makes. They have an entry for each position along an axis,
/// for each one that a window or a reduction gathers, and for each element that changes its place.
double table_bytes(const Node& node) {
  constexpr double kBytesPerEntry = 16;
  const Shape& in = node.inputs[0].shape();
  const Shape& out = node.shapes[0];
  const auto sum = [](const auto& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); };
  Attributes attributes = node.op->attributes().value_or(Attributes());
  const Index gathered = std::max(elements(in) / elements(out), elements(out) / elements(in));
  const bool moves =
      node.op->name() == "transpose" || (node.op->name() == "reshape" && Layout(in, 1) != Layout(out, 1) &&
                                         !(Layout(in, 1).is_row_major() && Layout(out, 1).is_row_major()));
  return kBytesPerEntry * (sum(in) + sum(out) * (1 + sum(attributes["kernel"])) +
                           static_cast<double>(gathered + (moves ? 2 * elements(out) : 0)));
}

/// Only compiling tells what a network needs, but compiling an absurd one takes memory too.
void refuse_absurd_sizes(const Tensors& outputs, std::size_t limit) {
  double tables = 0;
  for (const Tensor& t : ancestors(outputs)) {
    if (t.node().op) tables += table_bytes(t.node());
    if (tables + static_cast<double>(t.elements() * sizeof(float)) <= static_cast<double>(limit)) continue;
    throw MemoryLimitError("with a tensor of shape " + to_string(t.shape()) + " it", limit);
  }
}

DeployOptions with_isa_chosen(DeployOptions options) {
  if (const auto isas = cpu_isas(); options.isa.empty() && !isas.empty()) options.isa = isas[0];
  return options;
}

}  // namespace

DevicePtr DeployOptions::open_cpu(int threads) const { return open_inference_cpu({threads, isa}); }

DeployedModel::DeployedModel(std::span<const std::uint8_t> file, const DeployOptions& options,
                             const std::function<void()>& after_reading)
    : options_(with_isa_chosen(options)),
      model_(for_inference(decode_model(file, Weights::borrowed, options.memory_limit))),
      decoded_(decode(model_.tasks, model_.network.outputs)),
      blueprint_(bake(after_reading)) {
  for (const Parameter& p : model_.network.parameters()) p.discard();
}

Blueprint DeployedModel::bake(const std::function<void()>& after_reading) const {
  Tensors outputs = model_.network.outputs;
  outputs.insert(outputs.end(), decoded_.begin(), decoded_.end());
  Tensors everything = outputs;
  everything.push_back(model_.network.inputs[0]);  // A runner holds it even if no output reads it.
  refuse_absurd_sizes(everything, options_.memory_limit);
  return {options_.open_device(1), outputs, options_.memory_limit, after_reading};
}

Plan DeployedModel::make_plan(int threads) const {
  Plan plan = blueprint_.make_plan(options_.open_device(threads));
  MemoryLimitError::check(weight_bytes() + plan.memory_bytes(), options_.memory_limit);
  return plan;
}

}  // namespace shohin
