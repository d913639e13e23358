#include "shohin/nn/onnx/call.h"

#include <fmt/format.h>

#include "shohin/ops/axes.h"
#include "shohin/ops/rearrange.h"

namespace shohin::onnx {
namespace {

/// A lone number is a setting, such as the 6 of a ReLU6, wherever the exporter put it.
Parameter::Kind kind_of(const Value& value) {
  return value.learnt && !value.known->shape.empty() ? Parameter::Kind::weight : Parameter::Kind::constant;
}

}  // namespace

Index checked_axis(Index axis, Index rank) {
  if (axis < -rank || axis >= rank) throw InputError("a tensor of {} axes has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

const Value& Context::at(const std::string& name) const {
  const auto found = values.find(name);
  if (found == values.end()) throw InputError("it reads '{}', which nothing before it makes", name);
  if (const ConstantPtr& known = found->second.known; known && known->type == Type::other)
    throw InputError("'{}' holds neither float32 nor integers; export the model in float32", name);
  return found->second;
}

Index Context::reserve(const Shape& shape) {
  room -= checked_size(shape);
  if (room < 0) throw InputError("a constant of the shape {} is out of proportion to the file", to_string(shape));
  return elements(shape);
}

// Exporters merge equal tensors, such as the ones and zeros of a new batch norm. Training must not tie those, so
// each use of a vector gets a parameter of its own.
Tensor Context::tensor(const std::string& name) {
  const Value& value = at(name);
  if (value.tensor) return value.tensor;
  if (value.known->shape.size() < 2) return parameter(name, *value.known, kind_of(value));
  Tensor& shared = matrices[name];
  if (!shared) shared = parameter(name, *value.known, kind_of(value));
  return shared;
}

Parameter Context::parameter(std::string name, const Constant& values, Parameter::Kind kind) {
  if (values.type != Type::real) throw InputError("'{}' holds integers, and Shohin computes in float32", name);
  reserve(values.shape);
  if (parameter_names.contains(name)) name += fmt::format("#{}", parameter_names.size());
  parameter_names.insert(name);
  return {std::move(name), values.shape, values.reals, kind};
}

bool Call::is_constant() const {
  return std::ranges::all_of(operation_.inputs,
                             [&](const auto& name) { return name.empty() || !context_.at(name).tensor; });
}

bool Call::is_learnt() const {
  return std::ranges::any_of(operation_.inputs,
                             [&](const auto& name) { return !name.empty() && context_.at(name).learnt; });
}

const std::string& Call::input_name(Index input) {
  if (!has(input)) throw InputError("its input {} is missing", input);
  ignore(input);
  return operation_.inputs[input];
}

Shape Call::shape(Index input) {
  const Value& value = context_.at(input_name(input));
  return value.tensor ? value.tensor.shape() : value.known->shape;
}

Tensor Call::tensor(Index input) { return context_.tensor(input_name(input)); }

Tensors Call::tensors() {
  Tensors all{tensor(0)};
  for (Index i = 1; i < inputs(); ++i) all.push_back(tensor(i));
  return all;
}

Tensor Call::transposed(Index input) {
  const std::string& name = input_name(input);
  const Value& value = context_.at(name);
  if (value.tensor) return transpose(value.tensor, {1, 0});
  Tensor& shared = context_.matrices[name + " transposed"];
  if (!shared) shared = context_.parameter(name, permuted(*value.known, {1, 0}), kind_of(value));
  return shared;
}

Parameter Call::statistic(Index input) {
  return context_.parameter(input_name(input), known(input), Parameter::Kind::state);
}

const Constant& Call::known(Index input) {
  const std::string& name = input_name(input);
  if (const ConstantPtr& values = context_.at(name).known) return *values;
  throw InputError("its input '{}' depends on the data, and Shohin needs a constant there", name);
}

const Shape& Call::wholes(Index input) {
  if (known(input).type != Type::whole) throw InputError("its input '{}' must hold integers", input_name(input));
  return known(input).wholes;
}

float Call::scalar(Index input) {
  if (known(input).size() != 1) throw InputError("its input '{}' must be one number", input_name(input));
  return static_cast<float>(known(input)[0]);
}

const Attribute& Call::attribute(std::string_view name) {
  if (!has(name)) throw InputError("its attribute '{}' is missing", name);
  ignore(name);
  return operation_.attributes.find(name)->second;
}

Index Call::axis(Index rank, std::optional<Index> otherwise) { return checked_axis(get("axis", otherwise), rank); }

std::size_t Call::choice(std::string_view name, std::initializer_list<std::string_view> accepted) {
  const auto value = get<std::string>(name, std::string(*accepted.begin()));
  const auto* found = std::ranges::find(accepted, value);
  if (found != accepted.end()) return found - accepted.begin();
  throw InputError("{} = '{}' is not supported; Shohin has {}", name, value, fmt::join(accepted, ", "));
}

void Call::require(std::string_view name, Index value) {
  const auto given = get<Index>(name, value);
  if (given != value) throw InputError("{} = {} is not supported; Shohin has {}", name, given, value);
}

Shape Call::list(std::string_view name, Index input) { return has(input) ? wholes(input) : get<Shape>(name, Shape()); }

void Call::check_all_read() const {
  for (const auto& [name, value] : operation_.attributes) {
    if (!read_attributes_.contains(name)) throw InputError("its attribute '{}' is not supported", name);
  }
  for (Index i = 0; i < inputs(); ++i) {
    if (has(i) && !read_inputs_.contains(i)) throw InputError("its input '{}' is not supported", operation_.inputs[i]);
  }
}

Constant Call::generate(Type type, Shape shape, const std::function<double(Index)>& element) {
  const Index size = context_.reserve(shape);
  Constant result{type, std::move(shape)};
  for (Index i = 0; i < size; ++i) result.push_back(element(i));
  return result;
}

Constant Call::permuted(const Constant& x, const Shape& order) {
  if (!std::ranges::is_permutation(order, all_axes(std::ssize(x.shape))))
    throw InputError("{} is no order of the axes of {}", to_string(order), to_string(x.shape));
  Shape shape;
  Shape strides;
  for (const Index axis : order) {
    shape.push_back(x.shape[axis]);
    strides.push_back(elements(std::span(x.shape).subspan(axis + 1)));
  }
  return generate(x.type, shape, [&](Index i) { return x[strided_offset(i, shape, strides)]; });
}

}  // namespace shohin::onnx
