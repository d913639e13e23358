#include "shohin/nn/scope.h"

#include "shohin/core/error.h"

namespace shohin {

Scope Scope::operator/(std::string_view name) const {
  Scope child = *this;
  child.path_ += fmt::format("{}{}", path_.empty() ? "" : ".", name);
  return child;
}

Parameter Scope::find_or_make(std::string_view name, const Shape& shape,
                              const std::function<Parameter(std::string)>& make) const {
  const std::string full = (*this / name).path_;
  check_shape(shape, full);
  auto found = shared_->parameters.find(full);
  if (found == shared_->parameters.end()) found = shared_->parameters.emplace(full, make(full)).first;
  if (found->second.shape() != shape) {
    throw InputError("parameter '{}' exists with the shape {}, not {}; give each layer a scope of its own", full,
                     to_string(found->second.shape()), to_string(shape));
  }
  return found->second;
}

Parameter Scope::uniform(std::string_view name, const Shape& shape, float bound) const {
  return find_or_make(name, shape, [&](const std::string& full) {
    return Parameter(full, shape, Random(shared_->seed, full).uniforms(elements(shape), -bound, bound));
  });
}

Parameter Scope::filled(std::string_view name, const Shape& shape, float value, Parameter::Kind kind) const {
  return find_or_make(name, shape,
                      [&](const std::string& full) { return Parameter::filled(full, shape, value, kind); });
}

Parameters Scope::parameters() const {
  Parameters below;
  for (const auto& [name, parameter] : shared_->parameters) {
    if (path_.empty() || name.starts_with(path_ + ".")) below.push_back(parameter);
  }
  return below;
}

void Scope::set_frozen(bool frozen) const {
  for (const Parameter& parameter : parameters()) parameter.set_frozen(frozen);
}

}  // namespace shohin
