#include "shohin/model/graph_format.h"

#include <unordered_map>

#include "shohin/model/json.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

constexpr std::array kKindNames{"weight", "state", "constant"};

void add_tensor(Safetensors& file, const std::string& name, Safetensors::Entry entry) {
  if (file.tensors.emplace(name, std::move(entry)).second) return;
  throw InputError("two parameters are named '{}', so the graph cannot be saved", name);
}

Safetensors::Entry take_tensor(Safetensors& file, const std::string& name) {
  auto entry = file.tensors.extract(name);
  if (!entry) throw InputError("its graph needs a tensor '{}', which it lacks", name);
  return std::move(entry.mapped());
}

Json write_parameter(const Parameter& p, std::size_t number, Safetensors& file) {
  const std::string name = p.name().empty() ? fmt::format("constant.{}", number) : p.name();
  add_tensor(file, name, {p.shape(), p.read()});
  Json json{{"parameter", name}, {"kind", kKindNames.at(static_cast<std::size_t>(p.kind()))}};
  if (p.frozen()) json["frozen"] = true;
  if (const auto mask = p.mask()) {
    json["mask"] = name + ".mask";
    add_tensor(file, name + ".mask", {p.shape(), mask->read(), true});
  }
  return json;
}

Parameter read_parameter(const Json& json, Safetensors& file) {
  const auto name = json.at("parameter").get<std::string>();
  const auto* kind_name = std::ranges::find(kKindNames, json.at("kind").get<std::string>());
  if (kind_name == kKindNames.end()) throw InputError("parameter '{}' is of an unknown kind", name);
  const auto kind = static_cast<Parameter::Kind>(kind_name - kKindNames.begin());
  Safetensors::Entry entry = take_tensor(file, name);
  Parameter p = entry.borrowed.empty() ? Parameter(name, entry.shape, std::move(entry.values), kind)
                                       : Parameter::borrowing(name, entry.shape, entry.borrowed, kind);
  p.set_frozen(json.value("frozen", false));
  if (json.contains("mask")) {
    const Safetensors::Entry mask = take_tensor(file, json.at("mask").get<std::string>());
    p.set_mask({mask.floats().begin(), mask.floats().end()});
  }
  return p;
}

}  // namespace

std::string write_graph(const Graph& graph, Safetensors& file) {
  std::unordered_map<const Node*, std::size_t> numbers;
  for (const Tensor& in : graph.inputs) numbers.emplace(&in.node(), numbers.size());
  const auto numbered = [&](const Tensors& tensors) {
    Json list = Json::array();
    for (const Tensor& t : tensors) {
      if (t.index() != 0) throw InputError("only the first output of an op can be saved");
      list.push_back(t ? Json(numbers.at(&t.node())) : Json());
    }
    return list;
  };

  Json nodes = Json::array();
  for (const Tensor& t : ancestors(graph.outputs, [&](const Node& node) { return numbers.contains(&node); })) {
    const Node& node = t.node();
    if (const auto parameter = Parameter::from(t)) {
      nodes.push_back(write_parameter(*parameter, numbers.size(), file));
    } else if (!node.op) {
      throw InputError("the graph reads '{}', which is not among its inputs", node.name);
    } else if (const auto attributes = node.op->attributes()) {
      nodes.push_back({{"op", node.op->name()},
                       {"name", node.name},
                       {"inputs", numbered(node.inputs)},
                       {"attributes", *attributes}});
    } else {
      throw InputError("the op {} cannot be saved", node.op->name());
    }
    numbers.emplace(&node, numbers.size());
  }
  return to_text({{"nodes", nodes}, {"outputs", numbered(graph.outputs)}});
}

Graph read_graph(std::string_view text, Tensors inputs, Safetensors& file) {
  return read_json(text, [&](const Json& json) {
    Tensors known = inputs;
    const auto resolved = [&](const Json& list) {
      Tensors tensors;
      for (const Json& number : list) {
        if (!number.is_null() && number.get<std::size_t>() >= known.size())
          throw InputError("its graph reads a node before making it");
        tensors.push_back(number.is_null() ? Tensor() : known[number.get<std::size_t>()]);
      }
      return tensors;
    };
    for (const Json& node : json.at("nodes")) {
      if (node.contains("parameter")) {
        known.push_back(read_parameter(node, file));
        continue;
      }
      const OpType& op = find_op(node.at("op").get<std::string>());
      known.push_back(named(op(resolved(node.at("inputs")), node.at("attributes").get<Attributes>()), node.at("name")));
    }
    return Graph{std::move(inputs), resolved(json.at("outputs"))};
  });
}

}  // namespace shohin
