#include "shohin/nn/onnx/writer.h"

#include "shohin/core/error.h"

namespace shohin::onnx {

Writer::Writer(File file) : file_(std::move(file)) {
  for (const auto* ports : {&file_.inputs, &file_.outputs}) {
    for (const Port& port : *ports) {
      if (port.name.empty() || !taken_.insert(port.name).second)
        throw InputError("each input and output needs a name of its own, and '{}' is not one", port.name);
    }
  }
}

std::string Writer::unique(const std::string& name) {
  std::string candidate = name;
  while (!taken_.insert(candidate).second) candidate = fmt::format("{}_{}", name, ++repeats_[name] + 1);
  return candidate;
}

std::string Writer::add(std::string type, Names inputs, AttributeMap attributes) {
  std::string name = unique(layer_.empty() ? type : layer_);
  file_.operations.push_back({std::move(type), std::move(inputs), {name}, std::move(attributes), name});
  return name;
}

std::string Writer::initializer(const std::string& name, Constant constant) {
  std::string own = unique(name.empty() ? "constant" : name);
  file_.initializers[own] = std::make_shared<const Constant>(std::move(constant));
  return own;
}

std::string Writer::wholes(const Shape& list) {
  return initializer("", {.type = Type::whole, .shape = {std::ssize(list)}, .wholes = list});
}

std::string Writer::scalar(float value) { return initializer("", {.reals = {value}}); }

void Writer::name_outputs(const Names& results) {
  std::map<std::string, std::string> renamed;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool is_computed = std::ranges::count(file_.operations, results[i], &Operation::name) > 0;
    const bool is_free = is_computed && !renamed.contains(results[i]);
    renamed[is_free ? results[i] : add("Identity", {results[i]})] = file_.outputs[i].name;
  }
  for (Operation& operation : file_.operations) {
    for (const auto& [from, to] : renamed) {
      std::ranges::replace(operation.inputs, from, to);
      std::ranges::replace(operation.outputs, from, to);
    }
  }
}

void Writer::prune() {
  std::set<std::string> needed;
  for (const Port& port : file_.outputs) needed.insert(port.name);
  for (auto operation = file_.operations.rbegin(); operation != file_.operations.rend(); ++operation) {
    if (needed.contains(operation->outputs[0])) needed.insert(operation->inputs.begin(), operation->inputs.end());
  }
  std::erase_if(file_.operations, [&](const Operation& operation) { return !needed.contains(operation.outputs[0]); });
  std::erase_if(file_.initializers, [&](const auto& entry) { return !needed.contains(entry.first); });
}

File Writer::finish(const Names& results) && {
  start_layer("");
  name_outputs(results);
  prune();
  return std::move(file_);
}

}  // namespace shohin::onnx
