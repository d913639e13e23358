#include "shohin/model/graph_format.h"

#include <bit>
#include <cmath>
#include <unordered_map>

#include "shohin/core/host.h"
#include "shohin/model/json.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

constexpr std::array kKindNames{"weight", "state", "constant"};

void add_tensor(Safetensors& file, const std::string& name, Safetensors::Entry entry, bool may_shrink = false) {
  const auto is_int8 = [](float value) {  // With the same bits, which -0 would not have.
    return std::abs(value) < 128 &&
           std::bit_cast<int>(static_cast<float>(static_cast<int>(value))) == std::bit_cast<int>(value);
  };
  if (may_shrink && std::ranges::all_of(entry.values, is_int8)) entry.type = Safetensors::Type::i8;
  if (file.tensors.emplace(name, std::move(entry)).second) return;
  throw InputError("two parameters are named '{}', so the graph cannot be saved", name);
}

Safetensors::Entry take_tensor(Safetensors& file, const std::string& name) {
  auto entry = file.tensors.extract(name);
  if (!entry) throw InputError("its graph needs a tensor '{}', which it lacks", name);
  return std::move(entry.mapped());
}

/// The values that `kept` is not zero for, and under NAME.kept a bit for each of all.
void add_sparse(Safetensors& file, const std::string& name, const std::vector<float>& all,
                const std::vector<float>& kept) {
  std::vector<float> values;
  std::vector<float> bytes((all.size() + 7) / 8);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (kept[i] == 0) continue;
    values.push_back(all[i]);
    bytes[i / 8] += static_cast<float>(1 << i % 8);
  }
  if (!values.empty()) add_tensor(file, name, {{std::ssize(values)}, values}, true);
  add_tensor(file, name + ".kept", {{std::ssize(bytes)}, bytes, Safetensors::Type::u8});
}

Parameter read_sparse(const Json& json, Parameter::Kind kind, Safetensors& file, ReadLimits& limits) {
  const auto name = json.at("parameter").get<std::string>();
  const auto shape = json.at("shape").get<Shape>();
  check_shape(shape, name);
  const auto count = static_cast<std::size_t>(elements(shape));
  const Safetensors::Entry bits = take_tensor(file, name + ".kept");
  const Safetensors::Entry kept = file.tensors.contains(name) ? take_tensor(file, name) : Safetensors::Entry();
  const auto is_byte = [](float value) { return value >= 0 && value < 256; };
  if (!std::ranges::all_of(bits.floats(), is_byte) || bits.floats().size() != (count + 7) / 8)
    throw InputError("the bits of '{}' do not suit its shape", name);
  if (count * sizeof(float) > limits.bytes)
    throw MemoryError("with their zeros, its weights are past the memory limit");
  limits.bytes -= count * sizeof(float);

  std::vector<float> values(count);
  std::vector<float> mask(limits.with_masks && json.value("masked", false) ? count : 0);
  std::size_t taken = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if ((static_cast<unsigned>(bits.floats()[i / 8]) >> i % 8 & 1) == 0 || taken++ >= kept.floats().size()) continue;
    values[i] = kept.floats()[taken - 1];
    if (!mask.empty()) mask[i] = 1;
  }
  if (taken != kept.floats().size()) throw InputError("the bits of '{}' do not suit its values", name);
  Parameter p(name, shape, std::move(values), kind);
  if (!mask.empty()) p.set_mask(std::move(mask));
  return p;
}

Json write_parameter(const Parameter& p, std::size_t number, Safetensors& file) {
  const std::string name = p.name().empty() ? fmt::format("constant.{}", number) : p.name();
  Json json{{"parameter", name}, {"kind", kKindNames.at(static_cast<std::size_t>(p.kind()))}};
  if (p.frozen()) json["frozen"] = true;
  const std::optional<Parameter> mask = p.mask();
  std::vector<float> values = p.read();
  if (mask || (p.rank() > 1 && 2 * std::ranges::count(values, 0.0F) > p.elements())) {
    add_sparse(file, name, values, mask ? mask->read() : values);
    json.update({{"shape", p.shape()}, {"masked", mask.has_value()}});
  } else {
    add_tensor(file, name, {p.shape(), std::move(values)}, p.rank() > 1);
  }
  return json;
}

Parameter read_dense(const std::string& name, Parameter::Kind kind, Safetensors& file) {
  Safetensors::Entry entry = take_tensor(file, name);
  return entry.borrowed.empty() ? Parameter(name, entry.shape, std::move(entry.values), kind)
                                : Parameter::borrowing(name, entry.shape, entry.borrowed, kind);
}

Parameter read_parameter(const Json& json, Safetensors& file, ReadLimits& limits) {
  const auto name = json.at("parameter").get<std::string>();
  const auto* kind_name = std::ranges::find(kKindNames, json.at("kind").get<std::string>());
  if (kind_name == kKindNames.end()) throw InputError("parameter '{}' is of an unknown kind", name);
  const auto kind = static_cast<Parameter::Kind>(kind_name - kKindNames.begin());
  Parameter p = json.contains("shape") ? read_sparse(json, kind, file, limits) : read_dense(name, kind, file);
  p.set_frozen(json.value("frozen", false));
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

Graph read_graph(std::string_view text, Tensors inputs, Safetensors& file, ReadLimits limits) {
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
        known.push_back(read_parameter(node, file, limits));
        continue;
      }
      const OpType& op = find_op(node.at("op").get<std::string>());
      known.push_back(named(op(resolved(node.at("inputs")), node.at("attributes").get<Attributes>()), node.at("name")));
    }
    return Graph{std::move(inputs), resolved(json.at("outputs"))};
  });
}

}  // namespace shohin
