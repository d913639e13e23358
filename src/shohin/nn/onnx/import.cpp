#include "shohin/nn/onnx/import.h"

#include <fmt/format.h>

#include "shohin/core/host.h"
#include "shohin/core/op.h"
#include "shohin/nn/onnx/batch_probe.h"
#include "shohin/nn/onnx/operators.h"

namespace shohin::onnx {
namespace {

// Folding may rearrange each weight a few times, and compute a detector's grids from nothing.
constexpr Index kCopiesOfConstants = 6;
constexpr Index kFreeElements = 1 << 23;
// Compiling a tensor takes tables of a few words an element, before the device has checked its own memory.
constexpr Index kBytesPerElement = 16;

const std::string& name_of(const Operation& operation) {
  return operation.name.empty() && !operation.outputs.empty() ? operation.outputs[0] : operation.name;
}

/// Names all that is lacking at once, to save the user an export for each.
void check_operators(const File& file) {
  std::set<std::string_view> seen;
  Names lacking;
  for (const Operation& operation : file.operations) {
    if (!operators().contains(operation.type) && seen.insert(operation.type).second)
      lacking.push_back(fmt::format("{} (node '{}')", operation.type, name_of(operation)));
  }
  if (!lacking.empty())
    throw InputError("Shohin has no operator {}; docs/onnx.md lists those it has", fmt::join(lacking, ", "));
  if (file.opset < 1 || file.opset > kNewestOpset)
    throw InputError("it has opset {}, and Shohin knows 1 to {}; export it with opset 17", file.opset, kNewestOpset);
}

/// Gives the node's name to the op that does its work.
void name_layer(const Tensors& recorded, const std::string& name) {
  const auto weight = [](const Tensor& t) {
    const Op* op = t.node().op.get();
    return std::tuple(op != nullptr, op && op->name() != "reshape" && op->name() != "transpose",
                      op ? op->macs(t.node()) : 0, t.node().order);
  };
  if (!recorded.empty()) named(std::ranges::max(recorded, {}, weight), name);
}

class Importer {
 public:
  explicit Importer(const File& file) : file_(file), context_{.opset = file.opset, .room = kFreeElements} {
    check_operators(file);
    for (const auto& [name, constant] : file.initializers) {
      context_.values[name] = {.known = constant, .learnt = constant->type == Type::real};
      context_.room += kCopiesOfConstants * (std::ssize(constant->reals) + std::ssize(constant->wholes));
    }
    for (const Operation& operation : file.operations) {
      needed_.insert(operation.inputs.begin(), operation.inputs.end());
      for (const auto& [name, value] : operation.attributes) {
        if (const auto* constant = std::get_if<ConstantPtr>(&value))
          context_.room += kCopiesOfConstants * std::ssize((*constant)->reals);
      }
    }
    for (const Port& port : file.outputs) needed_.insert(port.name);
    needed_.erase("");
  }

  void bind(const std::string& name, Value value) {
    if (value.tensor) inputs_.push_back(value.tensor);
    context_.values[name] = std::move(value);
  }
  void require_any_batch() { probe_.emplace(inputs_.at(0)); }

  Graph run() {
    for (const Operation& operation : file_.operations) {
      try {
        add(operation);
      } catch (const InputError& error) {
        throw InputError("node '{}' ({}): {}", name_of(operation), operation.type, error.what());
      }
    }
    Graph graph{.inputs = inputs_};
    for (const Port& port : file_.outputs) {
      if (port.type != Type::real)
        throw InputError("its output '{}' is not float32, the only type that Shohin gives", port.name);
      graph.outputs.push_back(context_.tensor(port.name));
      if (probe_ && !probe_->depends_on_images(graph.outputs.back()))
        throw InputError("its output '{}' does not depend on the images", port.name);
    }
    return graph;
  }

 private:
  void add(const Operation& operation) {
    if (operation.outputs.empty()) throw InputError("it has no output");
    Call call(operation, context_);
    const std::vector<Value> results = results_of(call, operators().at(operation.type), name_of(operation));
    call.check_all_read();
    for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
      const std::string& name = operation.outputs[i];
      if (!needed_.contains(name)) continue;
      if (i >= results.size()) throw InputError("its output '{}' is not supported", name);
      if (!context_.values.emplace(name, results[i]).second) throw InputError("'{}' is made twice", name);
    }
  }

  std::vector<Value> results_of(Call& call, const Operator& rule, const std::string& name) {
    if (rule.fold && (!rule.record || call.is_constant())) {
      auto folded = std::make_shared<const Constant>(rule.fold(call));
      return {{.known = folded, .learnt = folded->type == Type::real && call.is_learnt()}};
    }
    const std::uint64_t first = Node().order;
    const Tensors outputs = rule.record(call);
    const Tensors recorded = ancestors(outputs, [&](const Node& node) { return node.order < first; });
    for (const Tensor& t : recorded) {
      if (t.elements() > largest_) throw InputError("the shape {} is too large for this machine", to_string(t.shape()));
      if (probe_) probe_->follow(t);
    }
    name_layer(recorded, name);
    std::vector<Value> results;
    for (const Tensor& t : outputs) results.push_back({t});
    return results;
  }

  const File& file_;
  Context context_;
  Index largest_ = static_cast<Index>(available_memory()) / kBytesPerElement;
  std::set<std::string> needed_;
  Tensors inputs_;
  std::optional<BatchProbe> probe_;
};

void check_given(const Port& port, const Shape& given) {
  if (port.type == Type::other) throw InputError("its input '{}' holds neither float32 nor integers", port.name);
  const auto suits = [](Index declared, Index size) { return declared == kDynamic || declared == size; };
  if (port.shape && !std::ranges::equal(*port.shape, given, suits))
    throw InputError("its input '{}' has the shape {}, not {}", port.name, to_string(*port.shape), to_string(given));
}

}  // namespace

Graph import_network(const File& file, const Shape& images) {
  Importer importer(file);
  importer.bind(file.inputs.at(0).name, {input(file.inputs[0].name, images)});
  importer.require_any_batch();
  return importer.run();
}

Graph import_for(const File& file, const std::map<std::string, Safetensors::Entry>& inputs) {
  Importer importer(file);
  for (const Port& port : file.inputs) {
    const Safetensors::Entry& given = inputs.at(port.name);
    check_given(port, given.shape);
    auto known = std::make_shared<Constant>(Constant{port.type, given.shape});
    for (const float value : given.values) known->push_back(value);
    const bool is_data = port.type == Type::real && known->size() > 0;
    importer.bind(port.name, {is_data ? input(port.name, given.shape) : Tensor(), known});
  }
  return importer.run();
}

}  // namespace shohin::onnx
