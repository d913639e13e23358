// The ops that a model file can hold. Their only state is their attributes, so saving and loading need no code.
#pragma once

#include <algorithm>
#include <array>

#include "shohin/core/error.h"
#include "shohin/core/op.h"

namespace shohin {

class SavedOp : public Op {
 public:
  /// `name` must outlive the op.
  SavedOp(std::string_view name, Attributes attributes) : name_(name), attributes_(std::move(attributes)) {}

  std::string_view name() const final { return name_; }
  std::optional<Attributes> attributes() const final { return attributes_; }

 protected:
  // Attributes may come from a file, so each reader checks what it finds and throws an InputError.

  bool has(std::string_view key) const { return attributes_.contains(key); }
  double number(std::string_view key) const;
  /// All the values of an attribute, which must be whole and at least `least`.
  Shape integers(std::string_view key, Index least = -kMaxElements) const;
  /// The same, for an attribute that must have N values.
  template <std::size_t N>
  std::array<Index, N> tuple(std::string_view key, Index least = -kMaxElements) const {
    const Shape values = integers(key, least);
    if (values.size() != N) throw InputError("{}: '{}' takes {} values, not {}", name_, key, N, values.size());
    std::array<Index, N> result{};
    std::copy_n(values.begin(), N, result.begin());
    return result;
  }
  Index integer(std::string_view key, Index least = -kMaxElements) const { return tuple<1>(key, least)[0]; }

  /// Throws unless `x` has this many axes.
  void check_rank(const Tensor& x, Index rank, std::string_view what) const;

 private:
  const std::vector<double>& values(std::string_view key) const;

  std::string_view name_;
  Attributes attributes_;
};

/// An attribute's values, from numbers of any type.
template <class... Numbers>
std::vector<double> numbers(Numbers... values) {
  return {static_cast<double>(values)...};
}
inline std::vector<double> numbers(const Shape& values) { return {values.begin(), values.end()}; }

struct OpType {
  std::string_view name;
  std::shared_ptr<const Op> (*make)(std::string_view name, Attributes);

  template <class SomeOp>
  static constexpr OpType of(std::string_view name) {
    return {name, [](std::string_view n, Attributes a) -> std::shared_ptr<const Op> {
              return std::make_shared<const SomeOp>(n, std::move(a));
            }};
  }

  Tensor operator()(Tensors inputs, Attributes attributes = {}) const {
    return record(make(name, std::move(attributes)), std::move(inputs));
  }
};

using OpTypes = std::vector<OpType>;

}  // namespace shohin
