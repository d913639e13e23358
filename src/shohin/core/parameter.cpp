#include "shohin/core/parameter.h"

#include "shohin/core/error.h"

namespace shohin {

Parameter::Parameter(std::string name, Shape shape, std::vector<float> values, Kind kind)
    : Tensor(input(std::move(name), std::move(shape))) {
  check_size(values);
  node().variable = std::make_shared<Variable>(Variable{kind, Storage(this->shape(), std::move(values))});
}

Parameter Parameter::filled(std::string name, const Shape& shape, float value, Kind kind) {
  check_shape(shape, name);
  Parameter parameter(input(std::move(name), shape));
  parameter.node().variable = std::make_shared<Variable>(Variable{kind, Storage(shape, value)});
  return parameter;
}

Parameter Parameter::borrowing(std::string name, const Shape& shape, std::span<const float> values, Kind kind) {
  Parameter parameter(input(std::move(name), shape));
  parameter.check_size(values);
  parameter.node().variable = std::make_shared<Variable>(Variable{kind, Storage(shape, values)});
  return parameter;
}

std::optional<Parameter> Parameter::from(const Tensor& tensor) {
  if (!tensor || !tensor.node().variable) return std::nullopt;
  return Parameter(tensor);
}

void Parameter::check_size(std::span<const float> values) const {
  if (std::ssize(values) != elements()) {
    throw InputError("parameter '{}' has the shape {}, which {} values do not fill", name(), to_string(shape()),
                     values.size());
  }
}

Parameter::Kind Parameter::kind() const { return node().variable->kind; }
bool Parameter::frozen() const { return node().variable->frozen; }
void Parameter::set_frozen(bool frozen) const { node().variable->frozen = frozen; }
std::optional<Parameter> Parameter::mask() const { return node().variable->mask; }
std::vector<float> Parameter::read() const { return node().variable->storage.read(); }

void Parameter::write(std::vector<float> values) const {
  check_size(values);
  if (const auto mask = this->mask()) {
    const std::vector<float> kept = mask->read();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = kept[i] == 0 ? 0 : values[i];
  }
  node().variable->storage.write(std::move(values));
}

void Parameter::discard() const {
  node().variable->storage.write({});
  node().variable->mask.reset();
}

void Parameter::set_mask(std::vector<float> mask) const {
  check_size(mask);
  for (float& kept : mask) kept = kept == 0 ? 0 : 1;
  std::optional<Parameter>& own = node().variable->mask;
  if (own) {
    own->write(std::move(mask));
  } else {
    own = Parameter(name() + ".mask", shape(), std::move(mask), Kind::state);
  }
  write(read());
}

Tensor constant(Shape shape, std::vector<float> values) {
  return Parameter("", std::move(shape), std::move(values), Parameter::Kind::constant);
}

Tensor scalar(float value) { return constant({}, {value}); }

}  // namespace shohin
