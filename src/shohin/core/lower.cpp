#include "shohin/core/lower.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "shohin/core/graph.h"

namespace shohin {
namespace {

class Lowering final : public Expansion {
 public:
  Lowering(const CompileOptions& options, const Device& device) : options_(options), device_(device) {}

  const CompileOptions& options() const override { return options_; }
  const Device& device() const override { return device_; }
  void add_effect(Tensor effect) override { effects_.push_back(std::move(effect)); }

  bool is_only_reader_of(std::size_t input) const override {
    const auto found = readers_.find(&expanding_->inputs[input].node());
    return found != readers_.end() && std::ranges::all_of(found->second, [&](const Node* reader) {
             return reader == expanding_ ||
                    (reader && reader->inputs == expanding_->inputs && reader->op->name() == expanding_->op->name() &&
                     reader->op->attributes() && reader->op->attributes() == expanding_->op->attributes());
           });
  }

  Tensor random_counter() override {
    if (!counter_) counter_ = input("random counter", {2 * sizeof(std::uint64_t)}, DataType::uint8);
    return counter_;
  }

  Lowered run(const Tensors& outputs) {
    note_reader(nullptr, outputs);
    for (const Tensor& t : ancestors(outputs)) note_reader(&t.node(), t.node().inputs);
    Lowered result{.outputs = lower(outputs, "")};
    result.random_counter = counter_;
    Tensors roots = translate(effects_);
    roots.insert(roots.end(), result.outputs.begin(), result.outputs.end());
    result.nodes = ancestors(roots);
    std::ranges::stable_partition(result.nodes, [](const Tensor& t) {
      return !t.node().op || t.node().op->traits().role != Traits::Role::effect;
    });
    return result;
  }

 private:
  using Signature = std::tuple<std::vector<std::pair<const Node*, int>>, std::string_view, Attributes>;

  struct Result {
    Tensor original;  // Keeps the key alive.
    Tensors outputs;
  };

  void note_reader(const Node* reader, const Tensors& tensors) {
    for (const Tensor& t : tensors) {
      if (t) readers_[&t.node()].push_back(reader);
    }
  }

  Tensors translate(Tensors tensors) const {
    for (Tensor& t : tensors) {
      if (t) t = results_.at(&t.node()).outputs[t.index()];
    }
    return tensors;
  }

  /// New nodes take `name` unless they have their own.
  Tensors lower(const Tensors& outputs, const std::string& name) {
    for (const Tensor& t : ancestors(outputs, [&](const Node& node) { return results_.contains(&node); })) {
      const Node& node = t.node();
      results_[&node] = {t, node.op ? lower_once(node, node.name.empty() ? name : node.name) : Tensors{t}};
    }
    return translate(outputs);
  }

  Tensors lower_once(const Node& node, const std::string& name) {
    expanding_ = &node;
    const Tensors inputs = translate(node.inputs);
    const std::optional<Attributes> attributes = node.op->attributes();
    if (!attributes) return expand(node.op, inputs, name);
    Signature signature{{}, node.op->name(), *attributes};
    for (const Tensor& in : inputs) std::get<0>(signature).emplace_back(in ? &in.node() : nullptr, in.index());
    if (const auto equal = merged_.find(signature); equal != merged_.end()) return equal->second;
    return merged_[std::move(signature)] = expand(node.op, inputs, name);
  }

  /// An activation moves from a concatenation into its parts, whose producers apply it for free.
  Tensors distribute(const std::shared_ptr<const Op>& op, const Tensors& inputs) const {
    if (!options_.fuse || op->traits().role != Traits::Role::pointwise || inputs.size() != 1) return {};
    const Node& whole = inputs[0].node();
    if (!whole.op || whole.op->traits().role != Traits::Role::concat || !is_only_reader_of(0)) return {};
    Tensors parts = whole.inputs;
    for (Tensor& part : parts) part = record(op, {part});
    return {record(whole.op, std::move(parts))};
  }

  Tensors expand(const std::shared_ptr<const Op>& op, const Tensors& inputs, const std::string& name) {
    const auto known_effects = std::ssize(effects_);
    Tensors expanded = distribute(op, inputs);
    if (expanded.empty()) expanded = op->expand(inputs, *this);
    if (expanded.empty()) {
      Tensors outputs = outputs_of(named(record(op, inputs), name));
      results_[&outputs[0].node()] = {outputs[0], outputs};
      return outputs;
    }
    Tensors outputs = lower(expanded, name);
    lower(Tensors(effects_.begin() + known_effects, effects_.end()), name);
    return outputs;
  }

  const CompileOptions& options_;
  const Device& device_;
  Tensor counter_;
  Tensors effects_;
  const Node* expanding_ = nullptr;
  std::unordered_map<const Node*, std::vector<const Node*>> readers_;  // As recorded. Null is the plan's caller.
  std::unordered_map<const Node*, Result> results_;
  std::map<Signature, Tensors> merged_;
};

/// Moves what depends on parameters alone to the front, where every later step can fuse with it.
void hoist_constants(Tensors& nodes) {
  std::unordered_set<const Node*> varying;
  for (const Tensor& t : nodes) {
    const Node& node = t.node();
    const auto varies = [&](const Tensor& in) { return in && varying.contains(&in.node()); };
    if (node.op ? node.op->traits().role == Traits::Role::effect || std::ranges::any_of(node.inputs, varies)
                : !node.variable) {
      varying.insert(&node);
    }
  }
  std::ranges::stable_partition(nodes, [&](const Tensor& t) { return !varying.contains(&t.node()); });
}

}  // namespace

Lowered lower(const Tensors& outputs, const CompileOptions& options, const Device& device) {
  Lowered lowered = Lowering(options, device).run(outputs);
  if (options.mode == Mode::inference) hoist_constants(lowered.nodes);
  return lowered;
}

}  // namespace shohin
