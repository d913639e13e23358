// What an import rule sees of one node. It notes each input and attribute that the rule reads, so that a node with
// any other is refused: nothing in a file can be ignored by oversight.
#pragma once

#include <functional>
#include <set>

#include "shohin/core/error.h"
#include "shohin/core/parameter.h"
#include "shohin/nn/onnx/file.h"

namespace shohin::onnx {

/// What a name in the graph stands for. An input whose values were given has both a tensor and known values.
struct Value {
  Tensor tensor;
  ConstantPtr known;
  bool learnt = false;  // It comes from an initializer, so training may change it.
};

/// What the nodes of one import share.
struct Context {
  Index opset = 0;
  Index room = 0;  // The elements that constants and parameters may still take.
  std::map<std::string, Value> values;
  std::map<std::string, Tensor> matrices;  // The parameters that several nodes may share.
  std::set<std::string> parameter_names;

  const Value& at(const std::string& name) const;
  /// Returns the number of elements. Throws if there is no room for them.
  Index reserve(const Shape&);
  /// A constant becomes a parameter.
  Tensor tensor(const std::string& name);
  Parameter parameter(std::string name, const Constant&, Parameter::Kind);
};

class Call {
 public:
  Call(const Operation& operation, Context& context) : operation_(operation), context_(context) {}

  Index opset() const { return context_.opset; }
  Index inputs() const { return std::ssize(operation_.inputs); }
  Index outputs() const { return std::ssize(operation_.outputs); }
  bool has(Index input) const { return input < inputs() && !operation_.inputs[input].empty(); }
  bool has(std::string_view attribute) const { return operation_.attributes.contains(attribute); }
  /// Whether every input is a constant, and whether any is learnt.
  bool is_constant() const;
  bool is_learnt() const;

  // Inputs. Each of these throws if the input is absent.

  Shape shape(Index input);
  Tensor tensor(Index input);
  Tensors tensors();
  /// A matrix, transposed. A constant one becomes a parameter in that form.
  Tensor transposed(Index input);
  Parameter statistic(Index input);
  /// These throw if the values are not known until the network runs.
  const Constant& known(Index input);
  const Shape& wholes(Index input);
  float scalar(Index input);

  // Attributes. One without a default must be there.

  template <class T>
  T get(std::string_view name, std::optional<T> otherwise = std::nullopt) {
    if (!has(name) && otherwise) return *otherwise;
    if (const T* value = std::get_if<T>(&attribute(name))) return *value;
    throw InputError("its attribute '{}' has the wrong type", name);
  }
  bool flag(std::string_view name, bool otherwise = false) { return get<Index>(name, otherwise) != 0; }
  /// An axis of a tensor of this rank, counted from the front.
  Index axis(Index rank, std::optional<Index> otherwise = std::nullopt);
  /// The position of the attribute's value among `accepted`, whose first is the default.
  std::size_t choice(std::string_view name, std::initializer_list<std::string_view> accepted);
  /// Refuses any other value.
  void require(std::string_view name, Index value);
  /// A list that later opsets moved from an attribute to an input. Empty if it is in neither place.
  Shape list(std::string_view name, Index input);

  /// For what cannot change the result.
  void ignore(std::string_view name) { read_attributes_.emplace(name); }
  void ignore(Index input) { read_inputs_.insert(input); }
  /// Throws if the node has something that was neither read nor ignored.
  void check_all_read() const;

  /// A folded result, whose element i is `element(i)`.
  Constant generate(Type, Shape, const std::function<double(Index)>& element);
  Constant permuted(const Constant&, const Shape& order);

 private:
  const std::string& input_name(Index input);
  const Attribute& attribute(std::string_view name);

  const Operation& operation_;
  Context& context_;
  std::set<Index> read_inputs_;
  std::set<std::string, std::less<>> read_attributes_;
};

/// `axis` counted from the front. Throws if a tensor of this rank has none such.
Index checked_axis(Index axis, Index rank);

}  // namespace shohin::onnx
