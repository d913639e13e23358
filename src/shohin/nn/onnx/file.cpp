// Later versions of the format only add fields, so the installed onnx.proto reads them all.
#include "shohin/nn/onnx/file.h"

#include <onnx.pb.h>

#include <bit>
#include <cstring>
#include <utility>

#include "shohin/nn/onnx/external_data.h"

namespace shohin::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::TensorProto;
using ::onnx::ValueInfoProto;

static_assert(std::endian::native == std::endian::little, "raw tensors are copied as they lie");

Type type_of(int code) {
  if (code == TensorProto::FLOAT) return Type::real;
  return code == TensorProto::INT64 || code == TensorProto::INT32 || code == TensorProto::BOOL ? Type::whole
                                                                                               : Type::other;
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// A tensor's values lie in another file, in its raw bytes, or in the list for their type.
template <class T, class List>
std::vector<T> values_of(const TensorProto& tensor, const List& list, std::size_t count, ExternalData* external) {
  std::string outside;
  if (tensor.data_location() == TensorProto::EXTERNAL && external) {
    ExternalData::Reference reference;
    for (const auto& entry : tensor.external_data()) reference[entry.key()] = entry.value();
    outside = external->read(reference, count * sizeof(T));
  }
  const std::string& raw = outside.empty() ? tensor.raw_data() : outside;
  if (raw.empty() && std::cmp_equal(list.size(), count)) return {list.begin(), list.end()};
  if (raw.size() != count * sizeof(T)) throw InputError("its values do not fill its shape");
  std::vector<T> values(count);
  std::memcpy(values.data(), raw.data(), raw.size());
  return values;
}

Constant constant_of(const TensorProto& tensor, ExternalData* external) try {
  Constant c{type_of(tensor.data_type()), {tensor.dims().begin(), tensor.dims().end()}};
  const Index count = checked_size(c.shape);
  if (tensor.data_type() == TensorProto::INT8) c.width = Width::int8;
  if (tensor.data_type() == TensorProto::UINT8) c.width = Width::uint8;
  if (c.width != Width::wide) c.type = Type::whole;
  const auto append = [&](const auto& values) {
    for (const auto value : values) c.push_back(static_cast<double>(value));
  };
  switch (tensor.data_type()) {
    case TensorProto::FLOAT: c.reals = values_of<float>(tensor, tensor.float_data(), count, external); break;
    case TensorProto::INT64: append(values_of<std::int64_t>(tensor, tensor.int64_data(), count, external)); break;
    case TensorProto::INT32: append(values_of<std::int32_t>(tensor, tensor.int32_data(), count, external)); break;
    case TensorProto::INT8: append(values_of<std::int8_t>(tensor, tensor.int32_data(), count, external)); break;
    case TensorProto::UINT8:
    case TensorProto::BOOL: append(values_of<std::uint8_t>(tensor, tensor.int32_data(), count, external)); break;
    default: break;
  }
  return c;
} catch (const InputError& error) {
  throw InputError("tensor '{}': {}", tensor.name(), error.what());
}

Attribute attribute_of(const AttributeProto& a, ExternalData& external) {
  switch (a.type()) {
    case AttributeProto::INT: return a.i();
    case AttributeProto::FLOAT: return a.f();
    case AttributeProto::STRING: return a.s();
    case AttributeProto::INTS: return Shape(a.ints().begin(), a.ints().end());
    case AttributeProto::FLOATS: return std::vector(a.floats().begin(), a.floats().end());
    case AttributeProto::TENSOR: return std::make_shared<const Constant>(constant_of(a.t(), &external));
    default: return {};
  }
}

Operation operation_of(const ::onnx::NodeProto& node, ExternalData& external) {
  Operation operation{.type = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(),
                      .inputs = {node.input().begin(), node.input().end()},
                      .outputs = {node.output().begin(), node.output().end()},
                      .name = node.name()};
  for (const AttributeProto& a : node.attribute()) operation.attributes[a.name()] = attribute_of(a, external);
  return operation;
}

Port port_of(const ValueInfoProto& info) {
  const auto& tensor = info.type().tensor_type();
  Port port{.name = info.name(), .type = type_of(tensor.elem_type())};
  if (tensor.has_shape()) port.shape.emplace();
  for (const auto& axis : tensor.shape().dim())
    port.shape->push_back(axis.dim_value() > 0 ? axis.dim_value() : kDynamic);
  return port;
}

int code_of(Type type) { return type == Type::real ? TensorProto::FLOAT : TensorProto::INT64; }

void write(const Constant& c, TensorProto& tensor) {
  tensor.mutable_dims()->Add(c.shape.begin(), c.shape.end());
  if (c.width != Width::wide) {
    tensor.set_data_type(c.width == Width::int8 ? TensorProto::INT8 : TensorProto::UINT8);
    return tensor.set_raw_data(std::string(c.wholes.begin(), c.wholes.end()));
  }
  tensor.set_data_type(code_of(c.type));
  const auto bytes = c.type == Type::real ? std::as_bytes(std::span(c.reals)) : std::as_bytes(std::span(c.wholes));
  tensor.set_raw_data(bytes.data(), bytes.size());
}

void write(const Attribute& value, AttributeProto& a) {
  constexpr std::array kTypes{AttributeProto::UNDEFINED, AttributeProto::INT,  AttributeProto::FLOAT,
                              AttributeProto::STRING,    AttributeProto::INTS, AttributeProto::FLOATS,
                              AttributeProto::TENSOR};
  a.set_type(kTypes.at(value.index()));
  if (const auto* v = std::get_if<Index>(&value)) a.set_i(*v);
  if (const auto* v = std::get_if<float>(&value)) a.set_f(*v);
  if (const auto* v = std::get_if<std::string>(&value)) a.set_s(*v);
  if (const auto* v = std::get_if<Shape>(&value)) a.mutable_ints()->Add(v->begin(), v->end());
  if (const auto* v = std::get_if<std::vector<float>>(&value)) a.mutable_floats()->Add(v->begin(), v->end());
  if (const auto* v = std::get_if<ConstantPtr>(&value)) write(**v, *a.mutable_t());
}

void write(const Operation& operation, ::onnx::NodeProto& node) {
  node.set_name(operation.name);
  node.set_op_type(operation.type);
  for (const std::string& name : operation.inputs) node.add_input(name);
  for (const std::string& name : operation.outputs) node.add_output(name);
  for (const auto& [name, value] : operation.attributes) {
    AttributeProto& a = *node.add_attribute();
    a.set_name(name);
    write(value, a);
  }
}

void write(const Port& port, ValueInfoProto& info) {
  info.set_name(port.name);
  auto& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(code_of(port.type));
  if (!port.shape) return;
  auto& shape = *tensor.mutable_shape();
  for (const Index size : *port.shape) {
    auto& axis = *shape.add_dim();
    if (size != kDynamic) axis.set_dim_value(size);
    if (size == kDynamic && shape.dim_size() == 1) axis.set_dim_param("batch");
  }
}

}  // namespace

File decode(Bytes bytes, const std::filesystem::path& folder) {
  ::onnx::ModelProto model;
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || model.graph().output().empty()) {
    throw InputError("it is not an ONNX model, or it is damaged or cut short; export or copy it again");
  }
  bytes = Bytes();
  const auto opset = std::ranges::find_if(model.opset_import(), is_standard, &::onnx::OperatorSetIdProto::domain);
  ::onnx::GraphProto& graph = *model.mutable_graph();
  if (graph.node_size() > kMostNodes) throw InputError("it is past the limit of {} nodes", kMostNodes);
  if (!graph.sparse_initializer().empty()) throw InputError("it has sparse tensors; export it with dense ones");

  File file{.opset = opset == model.opset_import().end() ? 0 : opset->version()};
  ExternalData external(folder);
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    file.initializers[tensor.name()] = std::make_shared<const Constant>(constant_of(tensor, &external));
    TensorProto().Swap(&tensor);  // So that the weights are in memory once.
  }
  for (const auto& info : graph.input()) {
    if (!file.initializers.contains(info.name())) file.inputs.push_back(port_of(info));
  }
  for (const auto& info : graph.output()) file.outputs.push_back(port_of(info));
  for (const auto& node : graph.node()) file.operations.push_back(operation_of(node, external));
  for (const auto& entry : model.metadata_props()) file.metadata[entry.key()] = entry.value();
  return file;
}

Bytes encode(const File& file) {
  ::onnx::ModelProto model;
  model.set_ir_version(file.opset < 19 ? 8 : 9);  // The oldest that has the opset, for the sake of old readers.
  model.set_producer_name("shohin");
  model.add_opset_import()->set_version(file.opset);
  for (const auto& [key, value] : file.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  ::onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("network");
  for (const Port& port : file.inputs) write(port, *graph.add_input());
  for (const Port& port : file.outputs) write(port, *graph.add_output());
  for (const Operation& operation : file.operations) write(operation, *graph.add_node());
  for (const auto& [name, constant] : file.initializers) {
    TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    write(*constant, tensor);
  }
  if (model.ByteSizeLong() > kLargestFile) throw InputError("the model is past the 2 GB that an ONNX file can hold");
  Bytes bytes(model.GetCachedSize());
  model.SerializeWithCachedSizesToArray(bytes.data());
  return bytes;
}

Constant decode_tensor(std::span<const std::uint8_t> bytes) {
  TensorProto tensor;
  if (!tensor.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) throw InputError("it is not a tensor");
  return constant_of(tensor, nullptr);
}

}  // namespace shohin::onnx
