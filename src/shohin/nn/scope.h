// A place in a network's tree of names, where layers find or make their parameters.
#pragma once

#include <functional>
#include <map>

#include "shohin/core/parameter.h"
#include "shohin/core/random.h"

namespace shohin {

class Scope {
 public:
  /// The root of a new network. A parameter's first values depend on the seed and its name alone.
  explicit Scope(std::uint64_t seed = 0) : shared_(std::make_shared<Shared>(Shared{seed, {}})) {}

  /// Names are joined with dots: `scope / "block" / 3` is "block.3".
  Scope operator/(std::string_view name) const;
  Scope operator/(Index number) const { return *this / std::to_string(number); }
  const std::string& path() const { return path_; }

  // Asking twice for one name gives the same parameter, so a network can be recorded again on another input,
  // and layers can share weights.

  Parameter uniform(std::string_view name, const Shape&, float bound) const;
  Parameter filled(std::string_view name, const Shape&, float value, Parameter::Kind = Parameter::Kind::weight) const;

  /// Every parameter in and below this scope, by name.
  Parameters parameters() const;
  /// Freezes or thaws them all, batch norm's statistics included.
  void set_frozen(bool) const;

 private:
  struct Shared {
    std::uint64_t seed;
    std::map<std::string, Parameter> parameters;
  };

  Parameter find_or_make(std::string_view name, const Shape&, const std::function<Parameter(std::string)>& make) const;

  std::shared_ptr<Shared> shared_;
  std::string path_;
};

}  // namespace shohin
