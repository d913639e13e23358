// Lazy tensors. Calling an op checks shapes and records a node; nothing is computed until a plan runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

class Op;
struct Node;
struct Variable;

/// Bytes are only ever a plan's input, and are stored row-major.
enum class DataType : std::uint8_t { float32, uint8 };

/// One output of a node. Copies are cheap and refer to the same value.
class Tensor {
 public:
  /// An absent tensor: a missing bias, or a gradient that is not needed.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<Node> node, int index = 0) : node_(std::move(node)), index_(index) {}

  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Tensor&) const = default;

  const Shape& shape() const;
  Index rank() const { return std::ssize(shape()); }
  /// The size of an axis. Negative axes count from the end.
  Index size(Index axis) const { return shape()[checked_axis(axis)]; }
  Index elements() const { return shohin::elements(shape()); }
  /// `axis` counted from the front. Throws if there is no such axis.
  Index checked_axis(Index axis) const;

  Node& node() const;
  int index() const { return index_; }
  /// Another output of the same node.
  Tensor sibling(int index) const { return Tensor(node_, index); }

 private:
  friend struct Node;

  std::shared_ptr<Node> node_;
  int index_ = 0;
};

using Tensors = std::vector<Tensor>;

/// An op applied to tensors, or a leaf: a parameter if it has a variable, else a plan's input.
struct Node {
  std::shared_ptr<const Op> op;
  Tensors inputs;
  std::vector<Shape> shapes;  // Of the outputs.
  DataType type = DataType::float32;
  std::string name;  // Of the leaf or the layer. May be empty.
  std::shared_ptr<Variable> variable;
  std::uint64_t order;  // Later nodes have larger numbers.

  Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();
};

/// Whether it is the output of an op with this name, or with one of these.
bool made_by(const Tensor&, std::string_view op);
bool made_by(const Tensor&, std::initializer_list<std::string_view> ops);

/// A value that is given to a plan before it runs.
Tensor input(std::string name, Shape, DataType = DataType::float32);

/// Appends a node and returns its first output. Throws if the inputs do not suit the op.
Tensor record(std::shared_ptr<const Op>, Tensors inputs);

template <class SomeOp, class... Arguments>
Tensor record(Tensors inputs, Arguments&&... arguments) {
  return record(std::make_shared<const SomeOp>(std::forward<Arguments>(arguments)...), std::move(inputs));
}

/// Every output of the node that made `tensor`.
Tensors outputs_of(const Tensor& tensor);

/// Names the layer that made `tensor`, for summaries and profiles.
Tensor named(Tensor tensor, std::string name);

}  // namespace shohin
